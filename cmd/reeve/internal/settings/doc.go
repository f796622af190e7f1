// Package settings reads and checks the settings of `reeve serve`.
//
// One table, in table.go, gives each setting its TOML key, variable, flag and help. docs/settings.md and
// deploy/reeve.toml are generated from it: run `make generate` after a change.
package settings

//go:generate go test -run TestGeneratedFilesAreCurrent -update
