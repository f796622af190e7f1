//go:build e2e || bench

package rig

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// What a node on an external database is given unless its settings say otherwise, so that nodes agree.
const (
	SharedToken     = "rig-admin-token-0123456789"
	SharedSecretKey = "rig-secret-key-0123456789-0123456789"
)

// Options describe a node. The zero value is a node with default settings and a private PostgreSQL.
type Options struct {
	// Settings are by TOML key, such as "power_poll_interval": "200ms".
	Settings map[string]string
	// DatabaseURL is an external database.
	DatabaseURL string
	// Prefix goes before the server and each client command, as in "ip", "netns", "exec", NAME.
	// It must end by executing the command, so that signals reach Reeve.
	Prefix []string
	// Env holds more variables, as NAME=value.
	Env []string
	// Client makes the rig's own requests. It is needed when the node's loopback is not the caller's.
	Client *http.Client
	// Binary replaces the program under test.
	Binary string
}

// Node is one `reeve serve`. Its addresses and data folder stay the same across restarts.
type Node struct {
	APIURL  string
	BootURL string
	DataDir string
	// Settings may be changed between runs.
	Settings map[string]string

	options Options
	folder  string

	mu  sync.Mutex
	run *run
}

// New prepares a node without starting it. The caller must Close it.
func New(options Options) (*Node, error) {
	var err error
	if options.Binary == "" {
		if options.Binary, err = Binary(); err != nil {
			return nil, err
		}
	}
	options.Client = cmp.Or(options.Client, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}})
	n := &Node{options: options, Settings: map[string]string{}}
	for _, key := range []string{"api_listen", "boot_listen"} {
		if n.Settings[key], err = FreeAddress(); err != nil {
			return nil, err
		}
	}
	if n.folder, err = os.MkdirTemp("", "reeve-rig-"); err != nil {
		return nil, err
	}
	n.Settings["data_dir"] = filepath.Join(n.folder, "data")
	if options.DatabaseURL != "" {
		n.Settings["database_url"] = options.DatabaseURL
		n.Settings["secret_key"] = SharedSecretKey
		n.Settings["admin_token"] = SharedToken
	}
	maps.Copy(n.Settings, options.Settings)
	n.APIURL, n.BootURL = "http://"+n.Settings["api_listen"], "http://"+n.Settings["boot_listen"]
	n.DataDir = n.Settings["data_dir"]
	if n.Settings["api_tls_cert_file"] != "" {
		n.APIURL = "https://" + n.Settings["api_listen"]
	}
	return n, nil
}

// Start prepares a node, starts it, and waits until it is ready. The caller must Close it.
func Start(ctx context.Context, options Options) (*Node, error) {
	n, err := New(options)
	if err != nil {
		return nil, err
	}
	if err := n.Start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Prepare is New for a test: the node is closed when the test ends, and the end of its log is shown if that failed.
func Prepare(t testing.TB, options Options) *Node {
	t.Helper()
	n, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log of the node at %s:\n%s", n.APIURL, n.logTail())
		}
		if err := n.Close(); err != nil {
			t.Error(err)
		}
	})
	return n
}

// Run is Prepare, and a start that waits until the node is ready.
func Run(t testing.TB, options Options) *Node {
	t.Helper()
	n := Prepare(t, options)
	if err := n.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return n
}

// Install replaces the program, as an upgrade does. It is used from the next start, and by client commands at once.
func (n *Node) Install(binary string) { n.options.Binary = binary }

// Close ends the node and its PostgreSQL, and removes the folders that the rig made.
func (n *Node) Close() error {
	n.Kill()
	n.options.Client.CloseIdleConnections()
	if n.DataDir == filepath.Join(n.folder, "data") {
		if err := n.WaitDatabaseGone(context.Background()); err != nil {
			return err
		}
	}
	return os.RemoveAll(n.folder)
}

// Log is what the node has written, in all its runs.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.logFile()) // There is none before the first start.
	return string(text)
}

func (n *Node) logFile() string { return filepath.Join(n.folder, "log") }

func (n *Node) logTail() string {
	const shown = 16 << 10
	log := n.Log()
	return log[max(0, len(log)-shown):]
}
