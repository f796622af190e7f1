package modules

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Where the initramfs has the modules, each as NAME.ko, and their index as JSON.
const (
	Folder    = "lib/modules"
	IndexFile = Folder + "/index.json"
)

// Index has the modules of an initramfs, by name.
type Index map[string]Module

// Module says when a module is loaded.
type Module struct {
	// Always is set for one that no device asks for in time.
	Always bool `json:"always,omitzero"`
	// Aliases are shell patterns for the devices that it drives.
	Aliases []string `json:"aliases,omitzero"`
	// Before and After are the modules to load with it.
	Before []string `json:"before,omitzero"`
	After  []string `json:"after,omitzero"`
}

// Name gives a module's name as the kernel writes it, since people and file names mix dashes and underscores.
func Name(text string) string { return strings.ReplaceAll(text, "-", "_") }

// Drivers gives the modules that may drive a device.
func (index Index) Drivers(modalias string) (names []string) {
	// To path.Match a slash is special, and to the kernel it is not.
	plain := func(text string) string { return strings.ReplaceAll(text, "/", "_") }
	modalias = plain(modalias)
	bus, _, _ := strings.Cut(modalias, ":")
	for name, module := range index {
		if slices.ContainsFunc(module.Aliases, func(pattern string) bool {
			if !strings.HasPrefix(pattern, bus) {
				return false
			}
			matches, _ := path.Match(plain(pattern), modalias) // A malformed pattern matches nothing.
			return matches
		}) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Names gives all modules, in order.
func (index Index) Names() []string { return slices.Sorted(maps.Keys(index)) }
