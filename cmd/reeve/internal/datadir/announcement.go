package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const announcementFile = "server.json"

// ErrNoServer means that no Reeve is running on the data folders that were tried.
var ErrNoServer = errors.New("no Reeve is running on this machine's data folder")

// Server is what a client on the same machine needs to reach the running Reeve.
type Server struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// CertFile holds the certificate that the API presents, when it speaks TLS.
	CertFile string `json:"certFile,omitempty"`
}

// Announce lets FindServer find this process, until Close.
func (d *Dir) Announce(server Server) error {
	text, err := json.Marshal(server)
	if err != nil {
		return err
	}
	return d.write(announcementFile, append(text, '\n'))
}

func (d *Dir) withdraw() error {
	if err := os.Remove(filepath.Join(d.path, announcementFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// FindServer returns the Reeve that runs on the data folder path. With an empty path it tries
// REEVE_DATA_DIR, or else the user's folder and then the system's.
func FindServer(path string) (Server, error) {
	if path == "" {
		path = os.Getenv("REEVE_DATA_DIR")
	}
	if path != "" {
		return announced(path)
	}
	if own := Default(); own != "" {
		if server, err := announced(own); !errors.Is(err, ErrNoServer) {
			return server, err
		}
	}
	return announced(System)
}

func announced(path string) (Server, error) {
	file := filepath.Join(path, announcementFile)
	text, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return Server{}, fmt.Errorf("%w: %s belongs to another user (try sudo)", ErrNoServer, path)
	// A killed Reeve leaves its announcement, and its port may be someone else's by now.
	case errors.Is(err, fs.ErrNotExist), err == nil && !held(path):
		return Server{}, ErrNoServer
	case err != nil:
		return Server{}, err
	}
	var server Server
	if json.Unmarshal(text, &server) != nil {
		return Server{}, fmt.Errorf("%s is damaged: restart `reeve serve`", file)
	}
	return server, nil
}
