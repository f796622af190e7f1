#!/usr/bin/env bash
# Builds a static archive, a Debian package and the Terraform provider into dist/ for each architecture named
# (default: amd64 arm64). DIST names another folder, and PROVIDER_SYSTEMS other systems than "linux darwin".
set -euo pipefail
cd -P "$(dirname "$0")/.."
umask 022

(($# > 0)) || set -- amd64 arm64
version=$(scripts/stamp.sh version)
ldflags="-s -w $(scripts/stamp.sh ldflags)"
# One commit gives the same bytes whenever it is built.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
dist=${DIST:-dist}
mkdir -p "$dist"
rm -f "$dist"/reeve_* "$dist"/terraform-provider-reeve_* "$dist/SHA256SUMS"

copy_manual() {
	mkdir -p "$1/deploy"
	cp -R README.md docs "$1"
	tar -C deploy --exclude=./debian --exclude='*.go' --exclude=testdata -cf - . | tar -C "$1/deploy" --no-same-owner -xf -
	find "$1/deploy" -type d -empty -delete
	chmod -R u=rwX,go=rX "$1"
}

build_archive() {
	local name=reeve_${version}_linux_$1
	copy_manual "$stage/$name"
	install -m 755 "$stage/reeve-$1" "$stage/$name/reeve"
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -cf - "$name" |
		gzip -n >"$dist/$name.tar.gz"
}

build_package() {
	local root=$stage/package-$1
	install -D -m 755 "$stage/reeve-$1" "$root/usr/bin/reeve"
	install -D -m 644 deploy/reeve.service "$root/lib/systemd/system/reeve.service"
	install -D -m 644 deploy/reeve.toml "$root/etc/reeve/reeve.toml"
	install -D -m 644 deploy/apt.conf "$root/etc/apt/apt.conf.d/50reeve"
	install -D -m 644 "$stage/completion.bash" "$root/usr/share/bash-completion/completions/reeve"
	install -D -m 644 "$stage/completion.zsh" "$root/usr/share/zsh/vendor-completions/_reeve"
	copy_manual "$root/usr/share/doc/reeve"

	local size
	size=$(du -sk --apparent-size "$root" | cut -f 1)
	install -d "$root/DEBIAN"
	install -m 755 deploy/debian/{postinst,prerm,postrm} "$root/DEBIAN"
	install -m 644 deploy/debian/conffiles "$root/DEBIAN"
	sed "s/@VERSION@/$version/; s/@ARCH@/$1/; s/@SIZE@/$size/" deploy/debian/control >"$root/DEBIAN/control"
	(cd "$root" && find usr lib -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$dist/reeve_${version}_$1.deb" >/dev/null
}

command -v dpkg-deb >/dev/null || {
	echo "Building the Debian packages needs dpkg-deb: install your system's dpkg package." >&2
	exit 1
}

scripts/agent-overlay.sh "$stage"

# nomsgpack leaves out a large codec of gin's that Reeve does not use.
build() {
	CGO_ENABLED=0 go build -trimpath -tags nomsgpack -overlay "$stage/overlay.json" -ldflags "$ldflags" -o "$1" ./cmd/reeve
}

# Under this name it is not linked a second time below.
native=$stage/reeve-$(go env GOHOSTARCH)
build "$native"
for shell in bash zsh; do
	"$native" completion "$shell" >"$stage/completion.$shell"
done
for arch in "$@"; do
	echo "Building for linux/$arch."
	GOOS=linux GOARCH=$arch build "$stage/reeve-$arch"
	build_archive "$arch"
	build_package "$arch"
	for system in ${PROVIDER_SYSTEMS:-linux darwin}; do
		echo "Building the Terraform provider for $system/$arch."
		scripts/provider-archive.sh "$dist" "$system" "$arch"
	done
done
(cd "$dist" && sha256sum -- reeve_* terraform-provider-reeve_* >SHA256SUMS)
ls -1 "$dist"/*
