//go:build e2e || bench

// Package rig runs the built binary for end-to-end tests and benchmarks, and does to it what operators
// and accidents do: it stops, kills, freezes and restarts it.
package rig
