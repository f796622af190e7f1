// Package backup writes a whole site to one file, and restores such a file into an empty database.
package backup
