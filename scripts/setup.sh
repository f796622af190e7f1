#!/usr/bin/env bash
# Installs what is missing, saying so first: Go, and the Debian packages in scripts/packages/LIST.txt
# for each LIST that is named. It does nothing, and needs no root, when all is there.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/go/bin:$PATH:/usr/local/go/bin

toolchain=go1.27.3
oldest_go=$(sed -n 's/^go //p' go.mod)

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

have_postgresql() {
	local program
	for program in /usr/lib/postgresql/*/bin/initdb /usr/lib/postgresql*/bin/initdb /usr/pgsql-*/bin/initdb \
		/usr/libexec/postgresql*/initdb /usr/local/pgsql/bin/initdb {/opt/homebrew,/usr/local}/opt/postgresql*/bin/initdb; do
		[[ ! -x $program ]] || return 0
	done
	have initdb
}

installed() {
	if [[ $1 == postgresql ]]; then
		have_postgresql
	else
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
	fi
}

apt_install() {
	local as_root=()
	echo "Installing with apt-get: $*"
	if [[ " $* " == *" postgresql "* ]]; then
		echo "(That package also starts a PostgreSQL service, which Reeve does not use and you may disable.)"
	fi
	if ((EUID != 0)); then
		have sudo || fail "That needs root, and there is no sudo. As root, run:" "  apt-get update && apt-get install $*"
		echo "sudo may ask for your password."
		as_root=(sudo)
	fi
	# One unreachable source need not stop an install from the others.
	"${as_root[@]}" apt-get -qq update || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 install -y --no-install-recommends "$@" ||
		fail "The install failed. As root, run this, and then try again:" "  apt-get update && apt-get install $*"
}

advise() {
	have_postgresql || fail "Reeve needs the PostgreSQL server, version 14 or later. Install it, and try again:" \
		"  Fedora, RHEL   sudo dnf install postgresql-server" \
		"  Arch           sudo pacman -S postgresql" \
		"  openSUSE       sudo zypper install postgresql-server" \
		"  Alpine         sudo apk add postgresql"
	if [[ $* != postgresql ]]; then
		echo "This system has no apt-get, so nothing is installed. The target needs your equivalents of: $*"
	fi
}

set_up_packages() {
	local list package wanted=() missing=()
	for list in "$@"; do
		while read -r package _ || [[ -n $package ]]; do
			[[ -z $package || $package == \#* || " ${wanted[*]-} " == *" $package "* ]] || wanted+=("$package")
		done <"scripts/packages/$list.txt"
	done
	if ! have apt-get; then
		advise "${wanted[@]}"
		return
	fi
	for package in "${wanted[@]}"; do
		installed "$package" || missing+=("$package")
	done
	((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

go_is_at_least() {
	local found
	found=$(cd / && go env GOVERSION 2>/dev/null) || return 1
	found=${found#go}
	[[ $found == [0-9]* && $(printf '%s\n' "$1" "$found" | sort -V | head -n 1) == "$1" ]]
}

# Go's releases are modules, so an older Go can fetch one and check it against the checksum database.
fetch_toolchain() (
	cd /
	if go_is_at_least 1.21; then
		GOTOOLCHAIN=$toolchain go env GOROOT
	else
		module=golang.org/toolchain@v0.0.1-$toolchain.$(go env GOHOSTOS)-$(go env GOHOSTARCH)
		GO111MODULE=on go mod download "$module" && echo "$(go env GOMODCACHE)/$module"
	fi
)

set_up_go() {
	if ! have go; then
		have apt-get || fail "Reeve is built with Go $oldest_go or later. Install any Go with your package manager, or from https://go.dev/dl/, and try again."
		apt_install golang-go ca-certificates
	fi
	go_is_at_least "$oldest_go" && return
	echo "Reeve needs Go $oldest_go or later. Fetching $toolchain into .tools/go; the system's Go stays as it is."
	local folder
	folder=$(fetch_toolchain) ||
		fail "That failed. Install Go $oldest_go or later from https://go.dev/dl/, and try again."
	rm -rf .tools/go.new
	mkdir -p .tools
	cp -R "$folder" .tools/go.new
	# A module holds neither modes nor nested go.mod files.
	chmod -R u+w .tools/go.new
	chmod -R +x .tools/go.new/bin .tools/go.new/pkg/tool
	find .tools/go.new -name _go.mod -execdir cp _go.mod go.mod \;
	rm -rf .tools/go
	mv .tools/go.new .tools/go
}

(($# == 0)) || set_up_packages "$@"
set_up_go
