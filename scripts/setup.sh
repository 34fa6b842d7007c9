# Sourced by the other scripts: installs what is missing on Debian 12, and moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/pathlens-tools

fail() {
    echo "error: $*" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null
}

has_header() {
    has cc && echo "#include <$1>" | cc -E - >/dev/null 2>&1
}

has_python_module() {
    /usr/bin/python3 -c "import $1" 2>/dev/null
}

has_recent_rust() {
    local found
    has cargo && found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) && [ -n "$found" ] &&
        printf '%s\n' "$rust_version" "$found" | sort --check=quiet --version-sort
}

install_packages() {
    local as_root=()
    has apt-get || fail "there is no apt-get; install the equivalents of these Debian packages: $*"
    if [ "$(id -u)" -ne 0 ]; then
        has sudo || fail "there is no sudo; as root, run: apt-get install $*"
        as_root=(sudo)
    fi
    echo "Installing $*" >&2
    "${as_root[@]}" apt-get update -qq || echo "warning: using the package lists as they are" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2 ||
        fail "could not install $*"
}

# Each argument is a program, or PROGRAM:PACKAGE if its package has another name.
install_missing() {
    local missing=() wanted
    for wanted in "$@"; do
        has "${wanted%:*}" || missing+=("${wanted#*:}")
    done
    [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"
}

# Prints where a program is: on PATH, if its `--version` has the given text, or else in a folder of its own.
provide() {
    local program=$1 version=$2 folder=$tools/$3 found
    shift 3
    for found in "$(command -v "$program" || true)" "$folder/bin/$program"; do
        if [ -x "$found" ] && [[ $("$found" --version) == *"$version"* ]]; then
            echo "$found"
            return
        fi
    done
    has micromamba || return 1
    echo "Installing $*" >&2
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 || return 1
    echo "$folder/bin/$program"
}

# Only CI fails for want of a tool.
lacks() {
    local reason="$1 is not on PATH, and could not be installed with micromamba"
    [ -z "${CI:-}" ] || fail "$reason"
    echo "SKIPPED: $2, because $reason" >&2
}

# Debian 12's `rustc` is too old. Its `rustc-web` is recent, and would remove the other.
use_debian_rust() {
    if has rustup; then
        fail "pathlens needs Rust $rust_version or later; run: rustup update stable && rustup default stable"
    fi
    if has rustc && ! dpkg --status rustc-web >/dev/null 2>&1; then
        fail "pathlens needs Rust $rust_version or later; replace $(command -v rustc), for example with:" \
            "apt-get install rustc-web cargo-web"
    fi
    install_packages ca-certificates rustc-web cargo-web
    has_recent_rust || fail "pathlens needs Rust $rust_version or later; enable bookworm-security, or use rustup"
}

# What building needs.
install_build_tools() {
    local missing=()
    has_header stdio.h || missing+=(gcc libc6-dev)
    has pkg-config || missing+=(pkg-config)
    has_header z3.h || missing+=(libz3-dev)
    has_header sqlite3.h || missing+=(libsqlite3-dev)
    [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"

    # A shell that has not read its profile, such as that of sudo, lacks rustup's folder.
    local rustup_bin=${CARGO_HOME:-${HOME:-}/.cargo}/bin
    has_recent_rust || [ ! -d "$rustup_bin" ] || PATH=$rustup_bin:$PATH
    has_recent_rust || use_debian_rust
}

install_linters() {
    if { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
        return
    elif has rustup; then
        rustup component add rustfmt clippy
    else
        install_packages rustfmt-web rust-web-clippy
    fi
}

# What the checks need besides: real C to analyze, git, Redis, a second solver, cross compilers,
# a schema validator and strace.
install_test_tools() {
    local missing=()
    has csmith && [ -f /usr/include/csmith/csmith.h ] || missing+=(csmith libcsmith-dev)
    has avr-gcc || missing+=(gcc-avr)
    has arm-none-eabi-gcc || missing+=(gcc-arm-none-eabi)
    has riscv64-unknown-elf-gcc || missing+=(gcc-riscv64-unknown-elf)
    has xtensa-lx106-elf-gcc || missing+=(gcc-xtensa-lx106)
    has x86_64-w64-mingw32-gcc || missing+=(gcc-mingw-w64-x86-64-win32)
    has clang || missing+=(clang)
    has clangd || missing+=(clangd)
    has clang-format || missing+=(clang-format)
    has cvc5 || missing+=(cvc5)
    has redis-server || missing+=(redis-server)
    has parallel || missing+=(parallel)
    has_header cmocka.h || missing+=(libcmocka-dev)
    has_header criterion/criterion.h || missing+=(libcriterion-dev)
    has_header check.h || missing+=(check)
    has cmake || missing+=(cmake)
    has make || missing+=(make)
    has meson || missing+=(meson)
    has bear || missing+=(bear)
    has automake || missing+=(automake)
    has openssl || missing+=(openssl)
    has git || missing+=(git)
    has_python_module jsonschema || missing+=(python3-jsonschema)
    has valgrind || missing+=(valgrind)
    has strace || missing+=(strace)
    has_header jsmn.h || missing+=(libjsmn-dev)
    has_header stb/stb_image.h || missing+=(libstb-dev)
    [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"
}

install_packaging_tools() {
    local module missing=()
    for module in pip:pip ensurepip:venv wheel:wheel yaml:yaml; do
        has_python_module "${module%:*}" || missing+=("python3-${module#*:}")
    done
    [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"
    install_missing man:man-db unzip jq patchelf pipx pre-commit shellcheck
}

# The fuzzers are a package of their own, which starts from the versions that the product is built with.
prepare_fuzzers() {
    cp fuzz/manifest.toml fuzz/Cargo.toml
    cp Cargo.lock fuzz/Cargo.lock
}
