// Package cli holds the commands that talk to a running Reeve through its API.
//
// Results go to standard output, as a table or with -o json; progress, questions and hints go to
// standard error. Every line is printed through an output, which keeps a server's text from
// being obeyed by the terminal.
package cli
