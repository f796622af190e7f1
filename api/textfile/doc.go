// Package textfile turns the bytes of a file that a person saved into text.
//
// A file is in the encoding that its byte order mark or its user names, and otherwise in UTF-8. Nothing is guessed,
// because a wrong guess silently changes a name or a password.
package textfile
