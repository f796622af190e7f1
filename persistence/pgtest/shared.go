package pgtest

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

var shared struct {
	sync.Mutex
	inMain bool
	server *Server
}

// Main runs the package's tests, removes the shared server, and exits.
func Main(m *testing.M) {
	shared.inMain = true
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.remove(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// URL makes an empty database on the shared server. It is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	return sharedServer(t).URL(t)
}

func sharedServer(t testing.TB) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		t.Fatal("pgtest.URL needs `func TestMain(m *testing.M) { pgtest.Main(m) }`")
	}
	if shared.server == nil {
		shared.server = newServer(t)
	}
	return shared.server
}
