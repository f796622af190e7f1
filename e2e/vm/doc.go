// Package vm tests the built binary against QEMU machines with real firmware,
// iPXE and Linux, with the agent that it builds, and against Debian's
// cloud-init and OpenIPMI's ipmi_sim. Run it with `make e2e`.
//
// Every test runs in a network namespace of its own, with no route out, and
// with software emulation. It needs root, or else user namespaces and access
// to /dev/net/tun.
package vm
