name: Next sync
on: [pull_request, merge_group]
permissions: {contents: read, pull-requests: write}
concurrency: {group: "next-sync-${{ github.ref }}", cancel-in-progress: true}
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/manifest-fixups@main
        with:
          args: --fail-on data-loss
