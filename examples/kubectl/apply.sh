#!/usr/bin/env bash
# Installs, upgrades and prunes one app with kubectl:  apply.sh APP NAMESPACE < rendered.yaml
set -euo pipefail
app=$1 namespace=$2

# Add your own flags here, such as --config fixups.yaml.
fixed=$(manifest-fixups -n "$namespace" --hooks install --sync-plan --order install)
python3 "$(dirname "$0")/apply.py" "$app" "$namespace" <<<"$fixed"
