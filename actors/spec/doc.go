// Package spec holds what a registration says about a host (names, MACs, labels, BMC endpoints),
// the checks on it, and the error with which any request is refused. It does no I/O.
package spec
