# A GitHub Actions workflow. Its runner needs manifest-fixups, and Helm, kustomize or helmfile.
name: Next sync
on: pull_request
permissions: {contents: read, pull-requests: write}
jobs:
  review:
    runs-on: self-hosted
    steps:
      # The merge base is in the history, which a shallow clone lacks.
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      # A self-hosted runner keeps its workspace from run to run, but empties RUNNER_TEMP.
      - run: manifest-fixups review --base "origin/$GITHUB_BASE_REF" --format markdown > "$RUNNER_TEMP/comment.md"
      - if: ${{ !cancelled() }}
        run: |
          if [ -s "$RUNNER_TEMP/comment.md" ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
