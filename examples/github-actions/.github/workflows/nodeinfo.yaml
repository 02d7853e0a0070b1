name: nodeinfo
on: pull_request
permissions:
  contents: read
# The settings stand here, since a pull request from a fork is given no Actions variables.
env:
  NODEINFO_REPOSITORY: "" # the OWNER/NAME of your copy of nodeinfo
  NODEINFO_REF: "" # the commit of it to build
  POLICIES: policy.yaml # a file or a folder
  TESTS: test.yaml
jobs:
  policies:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 2 # the merge commit, and the base that it is compared with
        persist-credentials: false

    # With these empty, the next step would check out this repository, or whichever commit is the newest.
    - name: Check the settings
      run: |
        if [ -z "$NODEINFO_REPOSITORY" ] || [ -z "$NODEINFO_REF" ]; then
          echo '::error::Set NODEINFO_REPOSITORY and NODEINFO_REF at the top of .github/workflows/nodeinfo.yaml.'
          exit 1
        fi
    - uses: actions/checkout@v4
      with:
        repository: ${{ env.NODEINFO_REPOSITORY }}
        ref: ${{ env.NODEINFO_REF }}
        # A fork is given no secrets either, so it can build only a public copy.
        token: ${{ secrets.NODEINFO_TOKEN || github.token }}
        path: .nodeinfo
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version-file: .nodeinfo/go.mod
        cache-dependency-path: .nodeinfo/go.sum
    - name: Build the plugin
      run: |
        make -C .nodeinfo install BINDIR="$RUNNER_TEMP/bin"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

    - name: Lint
      run: kubectl-nodeinfo lint "$POLICIES" --fail-on warning

    # A difference exits 1, and is for the audit to judge.
    - name: Show who gains and loses what
      run: |
        git worktree add --quiet --detach "$RUNNER_TEMP/base" HEAD^1
        if [ -e "$RUNNER_TEMP/base/$POLICIES" ]; then
          kubectl-nodeinfo diff --local -f cluster.yaml -p "$POLICIES" --from "$RUNNER_TEMP/base/$POLICIES" \
            -o markdown >> "$GITHUB_STEP_SUMMARY" || [ "$?" -eq 1 ]
        fi

    - name: Test
      run: kubectl-nodeinfo test "$TESTS" --min-coverage 100

    - name: Fail on what the baseline does not approve
      run: kubectl-nodeinfo audit --local -f cluster.yaml -p "$POLICIES" --baseline baseline.yaml -o github
