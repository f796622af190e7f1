// Package agent holds the source of the program that Reeve boots on a host. Its parts are the packages below, which
// import nothing of Reeve but each other.
package agent

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:generate go test -run TestLibrariesAreThoseOfReeve -update

// libraries.mod and libraries.sum are the lines of go.mod and go.sum that the agent needs.
//
//go:embed */*.go libraries.mod libraries.sum
var source embed.FS

// mainFile does what cmd/reeve-agent does, which cannot be embedded from here.
const mainFile = `package main

import "example.com/reeve/boot/agent/machine"

func main() { machine.Main() }
`

// module gives the files of a Go module with the agent at its top. Tests are no part of it.
func module() map[string][]byte {
	// None of these calls can fail on embedded files.
	files := map[string][]byte{"main.go": []byte(mainFile)}
	files["go.mod"], _ = source.ReadFile("libraries.mod")
	files["go.sum"], _ = source.ReadFile("libraries.sum")
	names, _ := fs.Glob(source, "*/*")
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			files["boot/agent/"+name], _ = source.ReadFile(name)
		}
	}
	return files
}

// Digest names the agent that belongs to this build of Reeve. It changes with the agent's source and libraries only.
var Digest = sync.OnceValue(func() string {
	digest, files := sha256.New(), module()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(digest, "%s %d\n%s", name, len(files[name]), files[name])
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
})

// WriteModule puts the agent's source into a folder, in which `go build` makes the agent.
func WriteModule(folder string) error {
	for name, text := range module() {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
