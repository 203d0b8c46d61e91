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
  cache:
    description: "For the run. `false` neither restores nor saves the nodes' images."
    default: "true"
  attach-report:
    description: "For the run. `false` does not upload the HTML report and the JUnit file as an artifact."
    default: "true"
  working-directory:
    description: Where to run. The configuration is looked for from here upwards.
    default: .

outputs:
  exit-code:
    description: 0 clean, 1 findings, 2 bad usage or configuration, 3 nothing to check, 4 internal failure.
    value: ${{ steps.lint.outputs.exit-code }}
  report-directory:
    description: After a run, the directory that holds hookcheck.html and hookcheck-junit.xml.
    value: ${{ steps.run.outputs.report-directory }}

runs:
  using: composite
  steps:
    # The job's own Python stays as it is. So each step below says where this one's libpython is, which a
    # self-hosted runner or a container job would not find.
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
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
        "$RUNNER_TEMP/hookcheck/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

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

    # A key ends in a digest of the images, which is known only after the run. So this takes the newest entry.
    - id: restore
      name: Fetch the cached images
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.run == 'true' && inputs.cache == 'true' }}
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/hookcheck-images.tar
        key: hookcheck-images-${{ runner.arch }}-newest
        restore-keys: hookcheck-images-${{ runner.arch }}-

    # Also after a failed lint, whose findings then show in the run's report.
    - id: run
      name: Run
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.run != 'false' && inputs.run != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        RESTORED_KEY: ${{ steps.restore.outputs.cache-matched-key }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_UPGRADE_FROM: ${{ inputs.upgrade-from }}
        INPUT_RUN_ARGUMENTS: ${{ inputs.run-arguments }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_ATTACH_REPORT: ${{ inputs.attach-report }}
      run: |
        for input in "run=$INPUT_RUN" "cache=$INPUT_CACHE" "attach-report=$INPUT_ATTACH_REPORT"; do
          case "${input#*=}" in
            true | false) ;;
            *) echo "::error::The input ${input%%=*} must be true or false."; exit 2 ;;
          esac
        done
        if [ "$RUNNER_OS" != Linux ]; then echo "::error::A run needs a Linux runner. Lint works on this one."; exit 2; fi

        # GitHub's runners have Podman too, which hookcheck would take first.
        if command -v docker >/dev/null; then export HOOKCHECK_ENGINE=${HOOKCHECK_ENGINE:-docker}; fi
        root=(env "LD_LIBRARY_PATH=${PYTHON%/*}/../lib" PYTHONDONTWRITEBYTECODE=1)
        if command -v sudo >/dev/null; then
          settings=$(compgen -e | grep -iE '^((HOOKCHECK|DOCKER|PIP)_.*|(https?|no)_proxy|SSL_CERT_FILE)$' || :)
          root=(sudo "--preserve-env=GITHUB_WORKSPACE${settings:+,${settings//$'\n'/,}}" "${root[@]}")
        fi
        if ! command -v mmdebstrap >/dev/null && command -v apt-get >/dev/null; then
          "${root[@]}" apt-get update -qq || echo "::warning::The package lists could not be updated."
          "${root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-remove --no-install-recommends mmdebstrap
        fi

        programs=$RUNNER_TEMP/hookcheck/bin
        images=$RUNNER_TEMP/hookcheck-images.tar
        if [ -n "$RESTORED_KEY" ] && ! "${root[@]}" "$programs/hookcheck" cache restore "$images"; then
          echo "::warning::The images are built again. Delete $RESTORED_KEY from the repository's caches."
        fi
        rm -f "$images"

        # An artifact's name must be unique in a workflow run, also among the jobs of a matrix.
        reports=$(mktemp -d "$RUNNER_TEMP/hookcheck-report-$GITHUB_JOB-XXXXXX")
        printf 'report-directory=%s\nreport-name=%s\n' "$reports" "${reports##*/}" >>"$GITHUB_OUTPUT"

        # pytest runs as root here, so it loads no code and no settings from the checkout.
        command=("$programs/pytest" --hookcheck -c /dev/null --rootdir=. --noconftest)
        command+=(-p no:python -p no:doctest -p no:cacheprovider "--hookcheck-summary=$GITHUB_STEP_SUMMARY")
        command+=("--hookcheck-report=$reports/hookcheck.html" "--junitxml=$reports/hookcheck-junit.xml")
        from=${INPUT_UPGRADE_FROM:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        if [ "${from:-none}" != none ]; then command+=("--hookcheck-upgrade-from=$from"); fi
        if [ -n "$INPUT_CHECKS" ]; then command+=("--hookcheck-checks=$INPUT_CHECKS"); fi
        if [ -n "$INPUT_BASELINE" ]; then command+=("--hookcheck-baseline=$INPUT_BASELINE"); fi
        if [ -n "$INPUT_CHANGED_SINCE" ]; then command+=("--hookcheck-changed-since=$INPUT_CHANGED_SINCE"); fi
        if [ "$INPUT_STRICT" = true ]; then command+=(--hookcheck-strict); fi
        while IFS= read -r line; do
          if [ -n "$line" ]; then command+=("$line"); fi
        done <<<"$INPUT_RUN_ARGUMENTS"$'\n--\n'"${INPUT_PATHS:-.}"
        code=0
        "${root[@]}" "${command[@]}" || code=$?

        # Other events, such as pull_request_target, may check out a stranger's code under the default branch's name.
        case "$INPUT_CACHE $GITHUB_EVENT_NAME" in
          "true push" | "true pull_request" | "true schedule" | "true workflow_dispatch")
            "${root[@]}" "$programs/hookcheck" clean --images || echo "::warning::Unused images could not be removed."
            digest=$("${root[@]}" "$programs/hookcheck" cache key) || digest=
            key=hookcheck-images-$RUNNER_ARCH-$digest
            if [ -n "$digest" ] && [ "$key" != "$RESTORED_KEY" ]; then
              if "${root[@]}" "$programs/hookcheck" cache save "$images"; then
                echo "cache-key=$key" >>"$GITHUB_OUTPUT"
              else
                echo "::warning::The images could not be saved."
              fi
            fi
            ;;
        esac
        exit "$code"

    - id: attach
      name: Attach the report
      if: ${{ always() && steps.run.outputs.report-directory != '' && inputs.attach-report == 'true' }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.run.outputs.report-name }}
        path: ${{ steps.run.outputs.report-directory }}

    - id: save
      name: Cache the images
      if: ${{ !cancelled() && steps.run.outputs.cache-key != '' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/hookcheck-images.tar
        key: ${{ steps.run.outputs.cache-key }}
