// Package backup carries out `reeve backup` and `reeve restore`: it handles the file, and compares a restored site
// with its machines. The format is package persistence's.
package backup
