name: hookcheck
description: Lint the code that cluster installers run on your nodes, show the findings on a pull request's lines, and run it.

inputs:
  paths:
    description: Files or directories to lint, one on each line. The default is the whole working directory.
    default: ""
  baseline:
    description: A file written by `hookcheck lint --write-baseline`. Its findings do not fail the job.
    default: ""
  changed-since:
    description: "Lint only the bundles touched since this git revision. It needs a checkout with `fetch-depth: 0`."
    default: ""
  strict:
    description: "`true` fails on warnings too."
    default: "false"
  sarif-file:
    description: Also write a SARIF report to this file.
    default: ""
  arguments:
    description: Further arguments for `hookcheck lint`, one on each line.
    default: ""
  run:
    description: "`true` also runs the bundles on throwaway nodes. It needs an Ubuntu runner, and `fetch-depth: 0`."
    default: "false"
  checks:
    description: For the run, the checks that are made on request.
    default: all
  upgrade-from:
    description: For the run, the git revision to upgrade from, or `none`. The default is a pull request's target branch.
    default: ""
  run-arguments:
    description: Further arguments for `pytest --hookcheck`, one on each line.
    default: ""
  working-directory:
    description: Where to run. The configuration is looked for from here upwards.
    default: .

outputs:
  exit-code:
    description: 0 clean, 1 findings, 2 bad usage or configuration, 3 nothing to check, 4 internal failure.
    value: ${{ steps.lint.outputs.exit-code }}

runs:
  using: composite
  steps:
    # The job's own Python stays as it is. So each step below says where this one's libpython is, which a
    # self-hosted runner or a container job would not find.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    # From this action's own files: the name on PyPI belongs to an unrelated package.
    - id: install
      name: Install hookcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/hookcheck"
        "$RUNNER_TEMP/hookcheck/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    # Inputs arrive as variables, so the shell never reads one as code.
    - id: lint
      name: Lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        summary=$(mktemp "$RUNNER_TEMP/hookcheck-summary.XXXXXX")
        command=("$RUNNER_TEMP/hookcheck/bin/hookcheck" lint --format=github "--format=markdown=$summary")
        add_lines() {
          while IFS= read -r line; do
            if [ -n "$line" ]; then command+=("$line"); fi
          done <<<"$1"
        }
        if [ -n "$INPUT_BASELINE" ]; then command+=("--baseline=$INPUT_BASELINE"); fi
        if [ -n "$INPUT_CHANGED_SINCE" ]; then command+=("--changed-since=$INPUT_CHANGED_SINCE"); fi
        if [ -n "$INPUT_SARIF_FILE" ]; then command+=("--format=sarif=$INPUT_SARIF_FILE"); fi
        case "$INPUT_STRICT" in
          true) command+=(--strict) ;;
          false | "") ;;
          *) echo "::error::The input strict must be true or false."; exit 2 ;;
        esac
        add_lines "$INPUT_ARGUMENTS"
        if [ -n "$INPUT_PATHS" ]; then command+=(--); add_lines "$INPUT_PATHS"; fi

        code=0
        "${command[@]}" || code=$?
        cat "$summary" >>"$GITHUB_STEP_SUMMARY"
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        exit "$code"

    - id: run
      name: Run
      if: inputs.run != 'false' && inputs.run != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_UPGRADE_FROM: ${{ inputs.upgrade-from }}
        INPUT_RUN_ARGUMENTS: ${{ inputs.run-arguments }}
      run: |
        if [ "$INPUT_RUN" != true ]; then echo "::error::The input run must be true or false."; exit 2; fi
        sudo apt-get update -qq
        sudo apt-get install -qq --no-remove mmdebstrap

        # pytest runs as root here, so it loads no code and no settings from the checkout.
        command=("$RUNNER_TEMP/hookcheck/bin/pytest" --hookcheck -c /dev/null --rootdir=. --noconftest)
        command+=(-p no:python -p no:doctest -p no:cacheprovider "--hookcheck-summary=$GITHUB_STEP_SUMMARY")
        from=${INPUT_UPGRADE_FROM:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        if [ "${from:-none}" != none ]; then command+=("--hookcheck-upgrade-from=$from"); fi
        if [ -n "$INPUT_CHECKS" ]; then command+=("--hookcheck-checks=$INPUT_CHECKS"); fi
        if [ -n "$INPUT_BASELINE" ]; then command+=("--hookcheck-baseline=$INPUT_BASELINE"); fi
        if [ -n "$INPUT_CHANGED_SINCE" ]; then command+=("--hookcheck-changed-since=$INPUT_CHANGED_SINCE"); fi
        if [ "$INPUT_STRICT" = true ]; then command+=(--hookcheck-strict); fi
        while IFS= read -r line; do
          if [ -n "$line" ]; then command+=("$line"); fi
        done <<<"$INPUT_RUN_ARGUMENTS"$'\n--\n'"${INPUT_PATHS:-.}"
        sudo env "LD_LIBRARY_PATH=${PYTHON%/*}/../lib" "${command[@]}"
