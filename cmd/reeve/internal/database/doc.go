// Package database finds a site's database for the commands that work on it without a node.
package database
