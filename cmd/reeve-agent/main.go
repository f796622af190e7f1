// Reeve-agent runs as process 1 on a host, where it writes an image or erases the disks. `reeve agent build` packs it.
package main

import "example.com/reeve/boot/agent/machine"

func main() { machine.Main() }
