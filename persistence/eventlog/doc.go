// Package eventlog stores and reads the site's events. Their ids have no gaps and become visible in
// order, so a reader that remembers one id misses nothing.
package eventlog
