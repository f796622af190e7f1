#!/usr/bin/env bash
# Builds Reeve into FOLDER. The binary holds the agents, because the Go that built it may be the checkout's own, which
# goes with the checkout, or one that other users cannot run.
set -euo pipefail
(($# == 1)) || {
	echo "usage: $0 FOLDER" >&2
	exit 2
}
install -d "$1"
folder=$(realpath "$1")
cd -P "$(dirname "$0")/.."

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
scripts/agent-overlay.sh "$stage"
echo "Building Reeve."
go build -overlay "$stage/overlay.json" -ldflags "$(scripts/stamp.sh ldflags)" -o "$stage/reeve" ./cmd/reeve
install -m 755 "$stage/reeve" "$folder/reeve"
echo "Installed $folder/reeve."
