package database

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

// CheckExists refuses settings that lead to no database.
func CheckExists(s *settings.Settings) error {
	if s.DatabaseURL == "" && !private.Exists(s.DataDir) {
		return fmt.Errorf("%s holds no database: give the server's --config, --data-dir or --database-url, "+
			"and run this as its user or root", s.DataDir)
	}
	return nil
}

// WithRunning calls use with the site's database, which is started for that if no Reeve is running it.
func WithRunning(ctx context.Context, s *settings.Settings, use func(url string) error) error {
	if s.DatabaseURL != "" {
		return use(s.DatabaseURL)
	}
	if err := CheckExists(s); err != nil {
		return err
	}
	socket, err := private.OpenSocket(s.DataDir)
	if err != nil {
		return fmt.Errorf("%w: run this as the server's user or root", err)
	}
	defer socket.Close()
	for try := 1; socket.Ping(ctx) != nil; try++ {
		if err := WithOwn(ctx, s, use); !errors.Is(err, datadir.ErrInUse) || try == busyTries || ctx.Err() != nil {
			return err
		}
	}
	return use(socket.URL())
}

// WithOwn calls use with the site's database. A private one is run for that, with no Reeve beside it.
func WithOwn(ctx context.Context, s *settings.Settings, use func(url string) error) error {
	if s.DatabaseURL != "" {
		return use(s.DatabaseURL)
	}
	dir, err := datadir.Open(s.DataDir)
	if err != nil {
		return err
	}
	return errors.Join(WithPrivate(ctx, dir, use), dir.Close())
}

// WithPrivate runs the private database of a folder for as long as use takes.
func WithPrivate(ctx context.Context, dir *datadir.Dir, use func(url string) error) error {
	server, err := private.Start(ctx, dir.Path(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return errors.Join(use(server.URL()), server.Stop())
}

// Place says which database the settings lead to, so that a forgotten --config shows.
func Place(s *settings.Settings) string {
	if s.DatabaseURL != "" {
		return "the database of database_url"
	}
	return "the private database in " + s.DataDir
}
