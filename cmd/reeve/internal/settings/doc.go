// Package settings reads and checks the settings of `reeve serve`.
//
// A default is overridden by the file, that by a variable, and that by a flag; Read in load.go does it in this order.
// One table, in table.go, gives each setting its TOML key, variable, flag and help. docs/settings.md and
// deploy/reeve.toml are generated from it: run `make generate` after a change.
package settings

//go:generate go test -run TestGeneratedFilesAreCurrent -update
