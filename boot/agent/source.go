// Package agent holds the source of the program that Reeve boots on a host. Its parts are the packages below, which
// import nothing of Reeve but each other.
package agent

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed */*.go
var source embed.FS

// Digest names the agent that belongs to this build of Reeve. Tests are no part of it.
var Digest = sync.OnceValue(func() string {
	digest := sha256.New()
	// Neither call can fail on embedded files.
	names, _ := fs.Glob(source, "*/*")
	for _, name := range names {
		if text, _ := source.ReadFile(name); !strings.HasSuffix(name, "_test.go") {
			_, _ = fmt.Fprintf(digest, "%s %d\n%s", name, len(text), text)
		}
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
})
