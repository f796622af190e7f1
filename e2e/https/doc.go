// Package https tests the API listener's own TLS.
package https
