// Package console tests the web console in headless Chromium, against the built binary and simulated machines.
package console
