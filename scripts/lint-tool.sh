#!/usr/bin/env bash
# Builds the pinned golangci-lint into .tools/, outside go.mod, unless it is there already.
set -euo pipefail
cd "$(dirname "$0")/.."

version=2.15.0
tool=.tools/golangci-lint

if [[ -x $tool && $("$tool" version --short 2>/dev/null) == "$version" ]]; then
	exit 0
fi
echo "Building golangci-lint $version into $tool (once; it takes a few minutes)."
GOBIN=$PWD/.tools go install -ldflags='-s -w' "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
