#!/usr/bin/env bash
# Unpacks Debian's prometheus and promtool into .cache/prometheus, for the tests in e2e/monitoring.
# The package is never installed, because that starts a server that listens on every interface.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/.cache/prometheus
[[ ! -d $out ]] || exit 0

download() {
	apt-get download -qq prometheus || return
	dpkg-deb -x prometheus_*.deb root
	# Later releases have promtool in a package of its own.
	[[ -x root/usr/bin/promtool ]] || { apt-get download -qq promtool && dpkg-deb -x promtool_*.deb root; }
}

echo "Downloading Debian's Prometheus into .cache (about 30 MB)."
rm -rf "$out.part" && mkdir -p "$out.part"
cd "$out.part"
download || { ((EUID == 0)) && apt-get update -qq && download; } || {
	echo "The download failed; run 'sudo apt-get update' and try again." >&2
	exit 1
}
mv root/usr/bin "$out"
cd ..
rm -rf "$out.part"
