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
      - run: bash new/gate.sh old new > comment.md
      - if: always()
        run: if [ -s comment.md ]; then gh pr comment "$NUMBER" --body-file comment.md; fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
