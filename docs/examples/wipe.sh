#!/bin/sh
# DESTROYS ALL DATA on the machine that runs it: writes zeros over every disk,
# reads them back, and phones home only if every disk is blank.
arg() { tr ' ' '\n' </proc/cmdline | sed -n "s/^$1=//p"; }

if [ "$(arg reeve.wipe)" != yes ]; then
  echo "This machine was not booted by wipe.ipxe; nothing was erased." >&2
  exit 1
fi

# wipe NAME BYTES
wipe() {
  blkdiscard -f -z "/dev/$1" 2>/dev/null || head -c "$2" /dev/zero >"/dev/$1" || return 1
  sync
  # Read the disk, and not what the kernel remembers of it.
  blockdev --flushbufs "/dev/$1" && head -c "$2" /dev/zero | cmp - "/dev/$1"
}

wipe_all() {
  pids=
  for disk in /sys/block/*; do
    name=${disk##*/}
    bytes=$(($(cat "$disk/size") * 512))
    # Pass over loop devices, empty slots, second paths to an NVMe drive, and optical drives.
    [ -e "$disk/device" ] && [ "$bytes" -gt 0 ] && [ "$(cat "$disk/hidden")" != 1 ] || continue
    case $name in sr*) continue ;; esac
    (wipe "$name" "$bytes" || { echo "$name is not blank"; exit 1; }) &
    pids="$pids $!"
  done
  [ -n "$pids" ] || { echo "found no disk; the image may lack a driver"; return 1; }
  status=0
  for pid in $pids; do wait "$pid" || status=1; done
  return $status
}

wget -q -O /dev/null "$(arg reeve.progress)?phase=wiping"
if wipe_all >/tmp/wipe.log 2>&1; then
  until wget -q -O /dev/null "$(arg reeve.phone-home)"; do sleep 3; done
else
  until wget -q -O /dev/null --post-file /tmp/wipe.log "$(arg reeve.failed)"; do sleep 3; done
fi
