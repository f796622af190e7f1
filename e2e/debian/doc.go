// Package debian tests the Debian package: what it tells apt, with the real apt in a folder of the test's own, and
// that its binary builds the agent's boot files and runs the demo, without Go and for an ordinary user.
package debian
