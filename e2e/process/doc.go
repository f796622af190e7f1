// Package process tests the built binary as a process: its start and end, its private PostgreSQL, and backups.
package process
