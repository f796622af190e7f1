// Package debian tests what the Debian package tells apt, with the real apt in a folder of the test's own.
package debian
