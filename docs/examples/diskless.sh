#!/bin/sh
set -e
# Set the machine up here, and its network: nothing reads the instance's networkConfig.
# Nothing lasts beyond the next boot.

url=$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.phone-home=//p')
until wget -q -O /dev/null "$url"; do sleep 3; done
