# Sourced by the scripts that drive VS Code: finds or installs what they need, and packages the extension.

# shellcheck source=setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

has_recent_node() {
    has npm && has node && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'
}

# code-server comes with a Node.js, which serves if the machine's own does not.
find_node() {
    has_recent_node || PATH=$tools/code-server/bin:$PATH
    has_recent_node
}

install_node_modules() (
    cd editors/vscode || exit
    [ node_modules/.package-lock.json -nt package-lock.json ] ||
        npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
)

# Sets CODE_SERVER and CHROMIUM. Fails, with what is lacking in `lacking`, if one can be neither found nor installed.
# shellcheck disable=SC2034
find_vscode() {
    local conda=$tools/code-server
    lacking="code-server (put it or micromamba on PATH)"
    if ! CODE_SERVER=$(command -v code-server); then
        CODE_SERVER=$conda/bin/code-server
        if [ ! -x "$CODE_SERVER" ]; then
            has micromamba || return 1
            echo "Installing code-server in $conda" >&2
            micromamba create --yes --quiet --prefix "$conda" --override-channels --channel conda-forge \
                code-server=4.114 >&2 || return 1
        fi
    fi

    lacking="Node.js 20 or later, with npm"
    find_node || return 1

    # Both downloads are slow, so they overlap.
    install_node_modules &
    npm_job=$!

    lacking="Chromium (put it on PATH)"
    if ! CHROMIUM=$(command -v chromium || command -v chromium-browser || command -v google-chrome); then
        (install_packages chromium fonts-dejavu-core) || { wait "$npm_job"; return 1; }
        CHROMIUM=$(command -v chromium)
    fi
    export CODE_SERVER CHROMIUM
}

# Takes the server's program, and moves to the extension's folder.
package_extension() {
    [ -x "$1" ] || fail "there is no program $1; run cargo build"
    PATHLENS=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
    export PATHLENS
    wait "$npm_job" || fail "npm could not install the extension's packages"
    cd editors/vscode || exit
    npm run --silent package >/dev/null
}
