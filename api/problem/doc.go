// Package problem makes the errors that the API answers with, as RFC 9457 documents.
package problem
