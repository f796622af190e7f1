package api

import (
	"context"
	"errors"
)

const (
	// maxUploads is how many inventories a node reads at once.
	maxUploads = 32
	// A file is small up to both of these. Any file is read that far without a turn, so that most bad ones are refused
	// whatever else is being imported.
	smallImportBytes = 8 << 20
	smallImportHosts = 1000
)

// importTurns bounds the memory, temporary files and database connections that imports take between them.
type importTurns struct {
	uploads turn
	// One large inventory is imported at a time, and beside it one small one.
	large, small turn
}

// turn is held by as many at once as its capacity.
type turn chan struct{}

var errTurnTaken = errors.New("another inventory is being imported")

func (t turn) await(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) takeIfFree() error {
	select {
	case t <- struct{}{}:
		return nil
	default:
		return errTurnTaken
	}
}

func (t turn) release() { <-t }
