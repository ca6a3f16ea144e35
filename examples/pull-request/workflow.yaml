# A GitHub Actions workflow. Its runner needs manifest-fixups, Helm and helmfile, and its
# repository needs a copy of gate.sh.
name: Next sync
on: pull_request
permissions: {contents: read, pull-requests: write}
jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with: {path: old, ref: "${{ github.base_ref }}"}
      - uses: actions/checkout@v4
        with: {path: new}
      # A self-hosted runner keeps its workspace from run to run, but empties RUNNER_TEMP.
      - run: bash new/gate.sh old new > "$RUNNER_TEMP/comment.md"
      - if: ${{ !cancelled() }}
        run: |
          if [ -s "$RUNNER_TEMP/comment.md" ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
