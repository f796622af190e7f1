#!/usr/bin/env bash
# Builds the Terraform provider for one system into an archive in FOLDER, which unpacks as a filesystem mirror.
set -euo pipefail
umask 022
(($# == 3)) || {
	echo "usage: $0 FOLDER OS ARCH" >&2
	exit 2
}
folder=$(realpath "$1") os=$2 arch=$3
cd -P "$(dirname "$0")/.."

version=$(scripts/stamp.sh version)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C cmd/terraform-provider-reeve build -trimpath -buildvcs=false \
	-ldflags "-s -w -X main.version=$version" \
	-o "$stage/example.com/reeve/reeve/$version/${os}_$arch/terraform-provider-reeve_v$version"
tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@${SOURCE_DATE_EPOCH:-$(date +%s)}" -cf - example.com |
	gzip -n >"$folder/terraform-provider-reeve_${version}_${os}_$arch.tar.gz"
