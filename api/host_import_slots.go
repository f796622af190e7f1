package api

import (
	"golang.org/x/sync/semaphore"

	"errors"
)

const (
	// maxUploads is how many inventories a node reads at once.
	maxUploads = 32
	// A file is small up to both of these. Any file is read that far without a slot, so that most bad ones are refused
	// whatever else is being imported.
	smallImportBytes = 8 << 20
	smallImportHosts = 1000
)

// importSlots bound the memory, temporary files and database connections that imports take between them.
type importSlots struct {
	uploads *semaphore.Weighted
	// One large inventory is imported at a time, and beside it one small one.
	large, small *semaphore.Weighted
}

func newImportSlots() *importSlots {
	return &importSlots{
		uploads: semaphore.NewWeighted(maxUploads), large: semaphore.NewWeighted(1), small: semaphore.NewWeighted(1),
	}
}

var errSlotTaken = errors.New("another inventory is being imported")
