#!/usr/bin/env bash
# Renders the helmfile before and after a change, checks it, and prints the next sync as Markdown:
#   gate.sh OLD_FOLDER NEW_FOLDER > comment.md
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$1" && manifest-fixups helmfile --create-namespaces --sync-plan -o "$work/old.yaml")
(cd "$2" && manifest-fixups helmfile --create-namespaces --sync-plan -o "$work/new.yaml")
manifest-fixups check -f "$work/new.yaml" >&2
manifest-fixups diff "$work/old.yaml" "$work/new.yaml" --format markdown --fail-on immutable
