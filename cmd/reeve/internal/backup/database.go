package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	"example.com/reeve/persistence/private"
)

// busyTries is how often a data folder is tried whose Reeve is just starting or stopping. A try takes a second.
const busyTries = 30

// withRunningDatabase calls use with the site's database, which is started for that if no Reeve is running it.
func withRunningDatabase(ctx context.Context, s *settings.Settings, use func(url string) error) error {
	if s.DatabaseURL != "" {
		return use(s.DatabaseURL)
	}
	if !private.Exists(s.DataDir) {
		return fmt.Errorf("%s holds no database: give the server's --config, --data-dir or --database-url, "+
			"and run this as its user or root", s.DataDir)
	}
	socket, err := private.OpenSocket(s.DataDir)
	if err != nil {
		return fmt.Errorf("%w: run this as the server's user or root", err)
	}
	defer socket.Close()
	for try := 1; socket.Ping(ctx) != nil; try++ {
		if err := withOwnDatabase(ctx, s, use); !errors.Is(err, datadir.ErrInUse) || try == busyTries || ctx.Err() != nil {
			return err
		}
	}
	return use(socket.URL())
}

// withOwnDatabase calls use with the site's database. A private one is run for that, with no Reeve beside it.
func withOwnDatabase(ctx context.Context, s *settings.Settings, use func(url string) error) error {
	if s.DatabaseURL != "" {
		return use(s.DatabaseURL)
	}
	dir, err := datadir.Open(s.DataDir)
	if err != nil {
		return err
	}
	server, err := private.Start(ctx, s.DataDir, slog.New(slog.DiscardHandler))
	if err == nil {
		err = errors.Join(use(server.URL()), server.Stop())
	}
	return errors.Join(err, dir.Close())
}

// Place says which database the settings lead to, so that a forgotten --config shows.
func Place(s *settings.Settings) string {
	if s.DatabaseURL != "" {
		return "the database of database_url"
	}
	return "the private database in " + s.DataDir
}
