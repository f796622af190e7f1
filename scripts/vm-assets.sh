#!/usr/bin/env bash
# Builds what the virtual machines of `make e2e` boot, in .cache/vm: a kernel, an
# initramfs, a disk image and an iPXE boot disk, and unpacks cloud-init there.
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
for module in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover net_failover virtio_net virtio_blk; do
  n=$((n + 1))
  # A kernel that has the driver built in has no such file.
  file=$(find "$debs/root" -name "$module.ko*")
  [ -z "$file" ] || xz -dcf "$file" >"initramfs/modules/$n-$module.ko"
done
(cd initramfs && find . | cpio --quiet -o -H newc -R 0:0) | gzip >initrd.img
rm -r initramfs

# fat_disk FILE MIB makes a disk with one bootable FAT partition, 1 MiB in.
fat_disk() {
  truncate -s "$2M" "$1"
  echo 'start=2048, type=ef, bootable' | sfdisk -q "$1"
  mkfs.vfat --offset 2048 "$1" $((($2 - 1) * 1024)) >/dev/null
  mmd -i "$1@@1M" ::EFI ::EFI/BOOT
}

# The OS that the test installer writes. It boots under BIOS and under UEFI.
options='console=ttyS0 quiet panic=1 role=os'
fat_disk os.img 24
mmd -i os.img@@1M ::loader ::loader/entries
mcopy -i os.img@@1M vmlinuz initrd.img ::
mcopy -i os.img@@1M "$debs/root/usr/lib/systemd/boot/efi/systemd-bootx64.efi" ::EFI/BOOT/BOOTX64.EFI
printf 'linux /vmlinuz\ninitrd /initrd.img\noptions %s\n' "$options" | mcopy -i os.img@@1M - ::loader/entries/os.conf
printf 'default os\nlabel os\nkernel vmlinuz\nappend initrd=initrd.img %s\n' "$options" | mcopy -i os.img@@1M - ::syslinux.cfg
syslinux --offset $((2048 * 512)) --install os.img
dd if=/usr/lib/syslinux/mbr/mbr.bin of=os.img conv=notrunc status=none

# Stands in for a card with iPXE in its UEFI ROM.
fat_disk ipxe.img 4
mcopy -i ipxe.img@@1M /usr/lib/ipxe/ipxe.efi ::EFI/BOOT/BOOTX64.EFI

echo "$stamp" >stamp
