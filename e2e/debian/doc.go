// Package debian tests the Debian package: what it tells apt, with the real apt in a folder of the test's own, and
// that its binary builds the agent's boot files without Go.
package debian
