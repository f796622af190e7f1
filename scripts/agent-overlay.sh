#!/usr/bin/env bash
# Compiles the agent for both architectures into FOLDER. With -overlay FOLDER/overlay.json, go build puts them into
# Reeve, whose `reeve agent build` then needs no Go.
set -euo pipefail
(($# == 1)) || {
	echo "usage: $0 FOLDER" >&2
	exit 2
}
mkdir -p "$1"
folder=$(realpath "$1")
cd -P "$(dirname "$0")/.."

for arch in amd64 arm64; do
	echo "Building the agent for linux/$arch."
	CGO_ENABLED=0 GOOS=linux GOARCH=$arch GOAMD64=v1 GOARM64=v8.0 \
		go build -trimpath -buildvcs=false -ldflags "-s -w" -o "$folder/agent-$arch" ./cmd/reeve-agent
	gzip -nf "$folder/agent-$arch"
done
prebuilt=$PWD/cmd/reeve/internal/agentbuild/prebuilt
printf '{"Replace": {"%s": "%s", "%s": "%s"}}' "$prebuilt/amd64.gz" "$folder/agent-amd64.gz" \
	"$prebuilt/arm64.gz" "$folder/agent-arm64.gz" >"$folder/overlay.json"
