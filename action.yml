name: mcp-conform
description: Test an MCP server or client for conformance, robustness and payload budgets.
branding:
  icon: check-circle
  color: green

inputs:
  arguments:
    description: >-
      What follows mcp-conform on a command line, such as "server -- node server.js".
      Quotes group words; nothing is expanded or run by a shell.
    required: true
  fail-on:
    description: Fail on each cause of this severity or worse, and on no other (critical, high, medium or low).
    default: ""
  reports:
    description: The folder for report.json, report.xml, report.html, report.md and report.sarif.
    default: mcp-conform-reports
  summary:
    description: Whether to add the Markdown report to the job summary.
    default: "true"

outputs:
  status:
    description: 0 with no failure, 1 with a failure outside the baseline or a change since the lock, 2 if it could not run or judged nothing.
    value: ${{ steps.test.outputs.status }}

runs:
  using: composite
  steps:
    # Setting up Go changes it for the rest of the job, so a job's own is left alone.
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    - name: Build mcp-conform
      shell: bash
      run: |
        GOTOOLCHAIN=auto GOWORK=off go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/mcp-conform/" ./cmd/mcp-conform
        echo "$RUNNER_TEMP/mcp-conform" >>"$GITHUB_PATH"
    - id: test
      name: Run mcp-conform
      shell: bash
      env:
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_SUMMARY: ${{ inputs.summary }}
      run: bash "$GITHUB_ACTION_PATH/.github/run-action.sh"
