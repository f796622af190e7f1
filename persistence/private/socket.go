package private

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	socketName = ".s.PGSQL.5432"

	// maxSocketPath is the smallest limit among the systems; Linux allows 107 bytes.
	maxSocketPath = 103

	pingTimeout = 10 * time.Second
)

// Socket is the way to a private server, whichever process runs it.
type Socket struct {
	folder *os.File
	host   string
}

// OpenSocket finds the socket of the private database in the data folder. The server need not be running.
func OpenSocket(dir string) (*Socket, error) {
	path, err := filepath.Abs(filepath.Join(dir, clusterFolder))
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open the private database: %w", err)
	}
	s := &Socket{folder: folder, host: path}
	// A comma would split the host into a list.
	if len(filepath.Join(path, socketName)) > maxSocketPath || strings.Contains(path, ",") {
		if s.host, err = shortPath(folder); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// URL connects to the database, until Close.
func (s *Socket) URL() string {
	// What is spelled out here cannot be changed by the user's PG* variables.
	query := url.Values{"host": {s.host}, "port": {"5432"}, "sslmode": {"disable"}, "target_session_attrs": {"any"}}
	return "postgres://" + superuser + "@/postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// Ping reports why the server does not take connections, or nil when it does.
func (s *Socket) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// Close releases what URL rests on.
func (s *Socket) Close() { _ = s.folder.Close() }
