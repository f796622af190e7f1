// Package inventory reads lists of hosts from CSV and JSON files, as people and spreadsheets save them.
//
// It decides only what a file says. Whether that makes a valid host is checked as for any other registration.
// A file is read right or refused with its line; no error quotes a cell, which may be a password.
package inventory
