package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// ConnectTimeout applies unless the URL sets its own.
const ConnectTimeout = 5 * time.Second

// NodePrefix starts the application_name of a node's connections.
const NodePrefix = "reeve "

// ParseURL reads the setting database_url. Its error never shows the password.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's error quotes the URL, and cannot always find the password in it.
		return nil, errors.New("database_url is not a PostgreSQL URL, such as postgres://reeve:PASSWORD@db.example/reeve")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = ConnectTimeout
	}
	return config, nil
}

// NewPool makes a pool of at most size connections, which connects when it is first used. Each is a [Session].
func NewPool(ctx context.Context, config *pgxpool.Config, size int32, statements ...string) (*pgxpool.Pool, error) {
	config = config.Copy()
	config.ConnConfig = Session(config.ConnConfig, statements...)
	config.MaxConns, config.MinConns = size, 0
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	return pool, nil
}
