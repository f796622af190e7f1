// Package terraform runs a real OpenTofu with the provider, against the built binary and simulated machines.
package terraform
