# Sourced by scripts/test-install: the Action, the GitLab job and the hooks, as the manual gives them.
# shellcheck disable=SC2154

# actionlint reads only an action's inputs and outputs, so its steps are also linted as a workflow.
lint_action() (
    start_repository
    mkdir -p .github/workflows pathlens
    cp "$checkout/action.yml" pathlens/
    example_under GitHub | sed 's|OWNER/pathlens@.*|./pathlens|' >.github/workflows/example.yml
    as_json <pathlens/action.yml | jq '{
        on: {workflow_call: {inputs: .inputs | map_values(.type = "string")}},
        jobs: {steps: {"runs-on": "ubuntu-latest", outputs: .outputs | map_values(.value), steps: .runs.steps}}
    }' >.github/workflows/steps.yml
    "$1"
)

# Runs the Action's own steps with these inputs, as a runner would.
run_action() {
    local inputs=$1 step variables
    export RUNNER_TEMP=$PWD.temp GITHUB_ACTION_PATH=$checkout
    export GITHUB_OUTPUT=$RUNNER_TEMP/output GITHUB_PATH=$RUNNER_TEMP/path GITHUB_STEP_SUMMARY=$RUNNER_TEMP/summary
    mkdir -p "$RUNNER_TEMP"
    truncate --size 0 "$GITHUB_OUTPUT" "$GITHUB_PATH" "$GITHUB_STEP_SUMMARY"
    while read -r -u 3 step; do
        mapfile -t variables < <(jq --raw-output --argjson given "$inputs" --rawfile outputs "$GITHUB_OUTPUT" '
            (.defaults + $given + ([$outputs | scan("(\\w+)=(.*)") | {(.[0]): .[1]}] | add // {})) as $values
            | .env // {} | to_entries[] | "\(.key)=\($values[.value | capture("(?<name>\\w+) }}").name])"' <<<"$step")
        env "${variables[@]}" "PATH=$(cat "$GITHUB_PATH"):/usr/bin:/bin" bash -ec "$(jq --raw-output .run <<<"$step")" || return
    done 3< <(as_json <"$checkout/action.yml" | jq --compact-output '(.inputs | map_values(.default)) as $defaults
        | .runs.steps[] | select(.run) | .defaults = $defaults')
}

test_action() (
    local given status=0
    given=$(jq --null-input --arg archive "$1" '{archive: $archive}')
    start_repository
    loosen_the_check
    git commit --quiet --message Loosen
    git clone --quiet --depth 1 "file://$PWD" "$PWD.shallow"
    cd "$PWD.shallow" || exit
    run_action "$given" || status=$?
    [ "$status" = 1 ] || fail "the Action ended with $status on a new fault"
    shows "out-of-bounds" cat "$GITHUB_STEP_SUMMARY"
    shows "days.c" jq '.runs[0].results[0] | select(.level == "warning").locations' "$RUNNER_TEMP/pathlens/pathlens.sarif"
    shows "store.sqlite" ls "$RUNNER_TEMP/pathlens/store"

    echo "int f( {" >broken.c
    run_action "$given" 2>/dev/null || status=$?
    shows "status=2"$'\n'"sarif=" cat "$GITHUB_OUTPUT"
    shows "true" jq '.runs[0] | .invocations[0].executionSuccessful and (.results | length > 0)' "$RUNNER_TEMP/pathlens/pathlens.sarif"

    cp days.c "my days.c"
    git checkout --quiet HEAD^ -- days.c
    run_action "$(jq '.arguments = "--exclude broken.c --exclude \"my days.c\""' <<<"$given")"
)

# Takes the wheel's path.
test_gitlab_job() (
    start_repository
    CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD)
    export CI_MERGE_REQUEST_DIFF_BASE_SHA PATHLENS_WHEEL=$1
    loosen_the_check
    /usr/bin/python3 -m venv --system-site-packages --without-pip "$PWD.venv"
    PATH=$PWD.venv/bin:/usr/bin:/bin
    fails_with "out-of-bounds" bash -ec "$(example_under GitLab | as_json | jq --raw-output '.pathlens.script[]')"
)

# Takes the program's folder, a copy of this repository, and the wheel.
test_hooks() (
    export PRE_COMMIT_HOME=$scratch/pre-commit PATH=$1:/usr/bin:/bin
    start_repository
    example_under pre-commit | sed "s|https://.*|file://$2|; s|rev: .*|rev: $(git -C "$2" rev-parse HEAD)|" >.pre-commit-config.yaml
    git add .
    pre-commit install >/dev/null
    sed 's/days_in/draft/; s/>= 12/> 12/' days.c >"untracked draft.c"
    echo "// A comment." >>days.c
    git commit --quiet --all --message Comment 2>&1 | grep --quiet Passed || fail "the hook refused a comment"
    loosen_the_check
    fails_with "out-of-bounds" git commit --message Loosen

    PATH=/usr/bin:/bin
    example_under "pre-commit, with nothing installed" | sed "s|https://[^]\"]*|$3|" >.pre-commit-config.yaml
    git add .pre-commit-config.yaml
    fails_with "out-of-bounds" git commit --message Loosen
)
