#!/usr/bin/env bash
# Prints this checkout's version, or the linker flags that put it and the commit into the binary.
# Go's own stamp is not enough: it is off wherever GOFLAGS has -buildvcs=false.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^const release = "\(.*\)"$/\1/p' cmd/reeve/version.go)
commit=
if [[ -e .git ]] && commit=$(git rev-parse HEAD 2>/dev/null); then
	[[ -z $(git --no-optional-locks status --porcelain) ]] || commit+=-dirty
fi

case ${1-} in
version) echo "$version" ;;
ldflags) echo "-X main.stampedCommit=$commit" ;;
*)
	echo "usage: $0 version|ldflags" >&2
	exit 2
	;;
esac
