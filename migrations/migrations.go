// Package migrations embeds the numbered SQL files that make and upgrade Reeve's schema. A file
// that has been released is never edited.
package migrations

import "embed"

// Files holds the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS

// Newest is the version of the last migration. They are numbered from 1, without gaps.
func Newest() int64 {
	files, _ := Files.ReadDir(".")
	return int64(len(files))
}
