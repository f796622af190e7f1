// Package manual runs the built binary's client commands against simulated machines: each one in
// the README and the tenant guide, as printed, and the rest as an operator types them.
package manual
