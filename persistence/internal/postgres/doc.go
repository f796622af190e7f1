// Package postgres is what the packages of persistence share: connecting, migrating, building
// queries and telling the server's errors apart.
package postgres
