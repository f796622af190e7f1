#!/usr/bin/env bash
# Builds what the virtual machines of `make e2e` boot, in .cache/vm: a kernel, an
# initramfs, two disk images and an iPXE boot disk, and unpacks cloud-init there.
# The Debian packages behind them are downloaded and never installed.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
out=$PWD/.cache/vm
init=$PWD/e2e/vm/testdata/init
debs=$PWD/.cache/vm-packages

stamp=$(cat scripts/vm-assets.sh "$init" | sha256sum)
if [ "$(cat "$out/stamp" 2>/dev/null)" = "$stamp" ]; then exit 0; fi

if [ "$(dpkg --print-architecture 2>/dev/null)" != amd64 ]; then
  echo "The virtual machine tests are built from Debian's amd64 packages; run them on Debian for amd64." >&2
  exit 1
fi

download() {
  local kernel
  kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
  [ -n "$kernel" ] && apt-get download -qq "$kernel" busybox-static systemd-boot-efi cloud-init
}

if [ ! -d "$debs" ]; then
  echo "Downloading Debian's kernel, busybox, systemd-boot and cloud-init into .cache (about 30 MB)."
  rm -rf "$debs.part" && mkdir -p "$debs.part"
  (
    cd "$debs.part"
    # Package lists go stale with every kernel update.
    download || { [ "$(id -u)" = 0 ] && apt-get update -qq && download; } || {
      echo "The download failed; run 'sudo apt-get update' and try again." >&2
      exit 1
    }
    dpkg-deb -x cloud-init_*.deb cloud-init && rm cloud-init_*.deb
    for deb in *.deb; do dpkg-deb -x "$deb" root && rm "$deb"; done
  )
  mv "$debs.part" "$debs"
fi

rm -rf "$out" && mkdir -p "$out"/initramfs/{bin,dev,modules,proc,sys,tmp}
cd "$out"
ln -s ../vm-packages/cloud-init/usr/lib/python3/dist-packages cloud-init
cp "$debs"/root/boot/vmlinuz-* vmlinuz

cp "$(find "$debs/root" -type f -name busybox -path '*bin/*')" initramfs/bin/busybox
install -m 755 "$init" initramfs/init
n=10
for module in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover net_failover virtio_net virtio_blk \
  fat vfat nls_cp437 nls_ascii; do
  n=$((n + 1))
  # A kernel that has the driver built in has no such file.
  file=$(find "$debs/root" -type f -name "$module.ko*")
  [ -z "$file" ] || xz -dcf "$file" >"initramfs/modules/$n-$module.ko"
done
(cd initramfs && find . | cpio --quiet -o -H newc -R 0:0) | gzip >initrd.img
rm -r initramfs

# fat_disk FILE MIB mbr|gptmbr makes a disk with one bootable FAT partition, 1 MiB from either end.
fat_disk() {
  truncate -s "$2M" "$1"
  case $3 in
  mbr) echo "start=2048, size=$(($2 - 2))M, type=ef, bootable" ;;
  gptmbr) printf 'label: gpt\nstart=2048, size=%dM, type=uefi, attrs=LegacyBIOSBootable\n' $(($2 - 2)) ;;
  esac | sfdisk -q "$1"
  mkfs.vfat --offset 2048 "$1" $((($2 - 2) * 1024)) >/dev/null 2>&1
  mmd -i "$1@@1M" ::EFI ::EFI/BOOT
}

# os_disk FILE ROLE mbr|gptmbr makes an OS that boots under BIOS and under UEFI.
os_disk() {
  local options="console=ttyS0 quiet panic=1 role=$2"
  fat_disk "$1" 24 "$3"
  mmd -i "$1@@1M" ::loader ::loader/entries
  mcopy -i "$1@@1M" vmlinuz initrd.img ::
  mcopy -i "$1@@1M" "$debs/root/usr/lib/systemd/boot/efi/systemd-bootx64.efi" ::EFI/BOOT/BOOTX64.EFI
  printf 'linux /vmlinuz\ninitrd /initrd.img\noptions %s\n' "$options" | mcopy -i "$1@@1M" - ::loader/entries/os.conf
  printf 'default os\nlabel os\nkernel vmlinuz\nappend initrd=initrd.img %s\n' "$options" | mcopy -i "$1@@1M" - ::syslinux.cfg
  syslinux --offset $((2048 * 512)) --install "$1"
  dd if="/usr/lib/syslinux/mbr/$3.bin" of="$1" conv=notrunc status=none
}

# What the test installer writes, and what the agent writes.
os_disk os.img os mbr
os_disk cloud.img cloud gptmbr
qemu-img convert -c -O qcow2 cloud.img cloud.qcow2

# Stands in for a card with iPXE in its UEFI ROM.
fat_disk ipxe.img 4 mbr
mcopy -i ipxe.img@@1M /usr/lib/ipxe/ipxe.efi ::EFI/BOOT/BOOTX64.EFI

echo "$stamp" >stamp
