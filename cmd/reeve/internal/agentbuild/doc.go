// Package agentbuild makes the agent's boot files: the kernel of a Debian package, and an initramfs with the agent,
// drivers, their firmware and CA certificates. It installs nothing, and needs no root.
package agentbuild
