#!/usr/bin/env bash
# Puts OpenTofu at .tools/tofu, for the tests in e2e/terraform: a link to the one on the PATH if that is recent enough,
# and else conda-forge's build.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/.tools/tofu

oldest=1.11.0 # The first with write-only attributes.
package=opentofu-1.11.5-ha770c72_0
sha256=e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

fits() {
	local found
	found=$("$1" version 2>/dev/null | sed -n 's/^OpenTofu v//p') || return 1
	[[ -n $found && $(printf '%s\n' "$oldest" "$found" | sort -V | sed -n 1p) == "$oldest" ]]
}

! fits "$out" || exit 0
mkdir -p .tools
rm -rf "$out" "$out.part"
if installed=$(command -v tofu) && fits "$installed"; then
	ln -s "$(realpath -s "$installed")" "$out"
	exit 0
fi

advice="Put OpenTofu $oldest or later on the PATH as tofu, and try again."
[[ $(uname -sm) == "Linux x86_64" ]] || fail "$advice"
echo "Downloading conda-forge's OpenTofu into .tools (about 30 MB)."
mkdir "$out.part"
trap 'rm -rf "$out.part"' EXIT
cd "$out.part"
curl -fsSL --retry 3 -o package.zip "https://conda.anaconda.org/conda-forge/linux-64/$package.conda" ||
	fail "The download failed. $advice"
sha256sum --check --status <<<"$sha256  package.zip" || fail "The download has the wrong SHA-256. $advice"
unzip -q package.zip "pkg-$package.tar.zst"
tar --zstd --no-same-owner -xf "pkg-$package.tar.zst" bin/tofu
mv bin/tofu "$out"
