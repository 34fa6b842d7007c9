name: pathlens
description: Tells whether a change to C code changed its behavior or brought a fault, and for which input
inputs:
  base:
    description: The revision to compare with. In a pull request, HEAD^ is the branch that it goes into.
    default: HEAD^
  arguments:
    description: More arguments for `pathlens diff`, such as `src --fail-on behavior`
    default: ""
  archive:
    description: The path or URL of a release archive. With none, pathlens is built once and kept in the cache.
    default: ""
  upload:
    description: Whether to send the results to code scanning
    default: "true"
  category:
    description: Tells apart the uploads of several jobs
    default: pathlens
outputs:
  status:
    description: The exit status of `pathlens diff`
    value: ${{ steps.diff.outputs.status }}
  sarif:
    description: The path of the SARIF log, unless pathlens could not run
    value: ${{ steps.diff.outputs.sarif }}
runs:
  using: composite
  steps:
    - id: name
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" name'
    - if: inputs.archive == ''
      uses: actions/cache/restore@v5
      id: program
      with:
        path: ${{ runner.temp }}/pathlens/program
        key: pathlens-program-${{ steps.name.outputs.build }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" install'
      env:
        ARCHIVE: ${{ inputs.archive }}
    - if: inputs.archive == '' && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/pathlens/program
        key: pathlens-program-${{ steps.name.outputs.build }}
    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/pathlens/store
        key: pathlens-store-${{ inputs.category }}-${{ github.sha }}
        restore-keys: pathlens-store-${{ inputs.category }}-
    - id: diff
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" diff'
      env:
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
    # The cache's own last step would be skipped when a finding fails the job.
    - uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/pathlens/store
        key: pathlens-store-${{ inputs.category }}-${{ github.sha }}
    - if: inputs.upload == 'true' && steps.diff.outputs.sarif != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.diff.outputs.sarif }}
        category: ${{ inputs.category }}
    - shell: bash
      run: exit "$STATUS"
      env:
        STATUS: ${{ steps.diff.outputs.status }}
