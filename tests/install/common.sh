# Sourced by the tests of installed copies. `checkout` is the repository, and `scratch` a folder of their own.
# shellcheck disable=SC2154

shows() {
    local expected=$1 printed
    shift
    printed=$("$@") || fail "$* failed: $printed"
    [[ $printed == *"$expected"* ]] || fail "$* did not print \"$expected\", but: $printed"
}

fails_with() {
    local expected=$1 printed
    shift
    ! printed=$("$@" 2>&1) || fail "$* passed: $printed"
    [[ $printed == *"$expected"* ]] || fail "$* did not print \"$expected\", but: $printed"
}

# Takes the program's folder. It runs with a new home, and nothing of the checkout in reach.
does_its_job() (
    cd "$(mktemp -d "$scratch/work.XXXX")" || exit
    cp "$checkout"/examples/mid_v?.c .
    run=(env -i "HOME=$PWD" "PATH=$1:/usr/bin:/bin" pathlens)
    shows "returned 2, now returns 3" "${run[@]}" diff mid_v1.c mid_v2.c --layers smt
    shows "added" "${run[@]}" test mid_v2.c
    cc tests/test_mid_v2.c -lm -o suite
    shows "passed" ./suite
    shows "solver    Z3" "${run[@]}" doctor
)

# The program takes both libraries from the folder, and not from the system.
needs_no_libraries() {
    local library found
    for library in libz3 libsqlite3; do
        found=$(ldd "$1" | sed -n "s/.*$library.* => \(.*\) (.*/\1/p")
        [[ $(realpath "$found") == "$(realpath "$2")"/* ]] || fail "$1 uses $found"
    done
}

# The first block of YAML under a heading of the guide to pull requests.
example_under() {
    awk -v heading="## $1" '$0 == heading { near = 1 } inside && /^```/ { exit } inside { print } near && /^```yaml/ { inside = 1 }' \
        "$checkout/docs/guides/pull-request.md"
}

as_json() {
    /usr/bin/python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)'
}

# Moves to a new repository, whose `days.c` has no fault yet.
start_repository() {
    cd "$(mktemp -d "$scratch/repository.XXXX")" || exit
    git init --quiet --initial-branch main
    cp "$checkout/examples/days.c" .
    git add .
    git commit --quiet --message Start
}

loosen_the_check() {
    sed -i 's/month >= 12/month > 12/' days.c
    git add days.c
}
