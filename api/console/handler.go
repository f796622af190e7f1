package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// Path is where the console is served.
const Path = "/console/"

// policy lets the page load only its own files and call only its own server. Trusted Types make the
// browser refuse any assignment of markup, so text from a tenant or a BMC cannot become part of the page.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var static embed.FS

// contentTypes does not rely on the system's table, because a browser refuses a module of the wrong type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Serve answers a request for a file below [Path].
func Serve(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, Path)
	if name == "" {
		name = "index.html"
	}
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		http.Error(w, "The console has no such file. It starts at "+Path, http.StatusNotFound)
		return
	}
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// The browser asks each time, so an upgrade never mixes old files with new.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// Redirect sends a visitor of the root, or of [Path] without its last slash, to the console. The
// location is relative, so that it holds behind a proxy that adds a prefix.
func Redirect(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "."+Path)
	w.WriteHeader(http.StatusFound)
}
