// Package ipxe runs iPXE scripts for a simulated machine. It follows Debian 12's build of iPXE,
// including its error codes and the ways in which it hangs, so that a script which would strand a
// real machine strands a simulated one too.
package ipxe
