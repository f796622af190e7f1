#!/usr/bin/env bash
# Builds .cache/os/debian-12.qcow2 for `make e2e-os`: Debian 12 with cloud-init, laid out like Debian's own cloud
# images, which boots under BIOS and UEFI. It needs root, and uses no loop device. DEBIAN_MIRROR names another mirror.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
out=$PWD/.cache/os
root=$PWD/.cache/os-packages
packages=(linux-image-amd64 systemd-sysv udev dbus cloud-init cloud-guest-utils e2fsprogs openssh-server ifupdown
  isc-dhcp-client iproute2 locales sudo zstd)

stamp=$(sha256sum <scripts/os-image.sh)
if [ "$(cat "$out/stamp" 2>/dev/null)" = "$stamp" ]; then exit 0; fi

if [ "$(dpkg --print-architecture 2>/dev/null)" != amd64 ] || [ "$(id -u)" != 0 ]; then
  echo "The Debian image is built with debootstrap; run this as root on Debian for amd64." >&2
  exit 1
fi

if [ "$(cat "$root.list" 2>/dev/null)" != "${packages[*]}" ]; then
  echo "Installing Debian 12 into .cache/os-packages (about 200 MB to download, and some minutes)."
  rm -rf --one-file-system "$root" "$root.list" && mkdir -p "$root"
  # What is mounted in a mount namespace of its own ends with it, however this script ends.
  unshare --mount debootstrap --variant=minbase bookworm "$root" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}" >/dev/null
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
  cp /etc/hosts "$root/etc/hosts"
  DEBIAN_FRONTEND=noninteractive LC_ALL=C unshare --mount --pid --fork --root="$root" --mount-proc sh -ec '
    apt-get -qq update
    apt-get -qq -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io install -y --no-install-recommends "$@"
    apt-get clean' sh "${packages[@]}" >"$root.log" 2>&1 || { tail "$root.log" >&2 && exit 1; }
  echo "${packages[*]}" >"$root.list"
fi

# Nothing of the machine that built the image stays in it, and each machine makes its own keys.
rm -rf "$root"/{usr/sbin/policy-rc.d,etc/ssh/ssh_host_*,var/lib/apt/lists/*,var/lib/dbus/machine-id}
: >"$root/etc/machine-id"
: >"$root/etc/resolv.conf"
echo localhost >"$root/etc/hostname"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
printf 'datasource_list: [NoCloud]\nlocale: false\n' >"$root/etc/cloud/cloud.cfg.d/90_image.cfg"
mkdir -p "$root"/boot/{efi,grub}
cat >"$root/etc/fstab" <<'END'
LABEL=root / ext4 rw,errors=remount-ro 0 1
LABEL=ESP /boot/efi vfat defaults 0 0
END
cat >"$root/boot/grub/grub.cfg" <<'END'
linux /vmlinuz root=LABEL=root ro console=tty0 console=ttyS0,115200 quiet
initrd /initrd.img
boot
END

rm -rf "$out" && mkdir -p "$out"
cd "$out"

# put OFFSET copies its input into the disk.
put() { dd of=disk.raw bs=1M seek="$1" oflag=seek_bytes conv=notrunc status=none; }

# The root comes last, so that it can grow.
truncate -s 2G disk.raw
sfdisk -q disk.raw <<'END'
label: gpt
disk.raw14: start=2048, size=6144, type=21686148-6449-6E6F-744E-656564454649
disk.raw15: start=8192, size=253952, type=uefi
disk.raw1: start=262144, size=3930112, type=4F68BCE3-E8CD-4DB1-96E7-FBCAF984B709
END
mke2fs -q -t ext4 -L root -d "$root" -E offset=$((262144 * 512)) disk.raw $((3930112 / 2))k

printf 'search --no-floppy --label root --set root\nset prefix=($root)/boot/grub\n' >early.cfg
grub=(--config early.cfg --prefix /boot/grub part_gpt ext2 search search_label normal linux boot)
grub-mkimage -O x86_64-efi -o grub.efi "${grub[@]}" efi_gop
mkfs.vfat -C -F 16 -n ESP esp.img $((253952 / 2)) >/dev/null
mmd -i esp.img ::EFI ::EFI/BOOT
mcopy -i esp.img grub.efi ::EFI/BOOT/BOOTX64.EFI
put $((8192 * 512)) <esp.img

# As grub-install would: the MBR names the first sector of the core, 2048, and that sector names the next.
grub-mkimage -O i386-pc -o core.img "${grub[@]}" biosdisk
head -c 440 /usr/lib/grub/i386-pc/boot.img | put 0
printf '\x00\x08' | put 92
put $((2048 * 512)) <core.img
printf '\x01\x08' | put $((2048 * 512 + 500))

qemu-img convert -c -W -O qcow2 disk.raw debian-12.qcow2
rm disk.raw esp.img early.cfg grub.efi core.img
echo "$stamp" >stamp
