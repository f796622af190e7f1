// Package openapi tests that a standard generator makes a working client of the served document.
package openapi
