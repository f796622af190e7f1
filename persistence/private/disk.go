package private

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Disk is the file system that holds a private database.
type Disk struct {
	// Available leaves out the blocks that are reserved for root, which PostgreSQL cannot use.
	Size, Available int64
}

// IsCluster reports whether the host of a database's URL is a cluster's own folder, as that of a private one is.
func IsCluster(host string) bool {
	_, err := os.Stat(filepath.Join(host, "PG_VERSION"))
	return filepath.IsAbs(host) && err == nil
}

// MeasureDisk works whether or not the cluster's server runs.
func MeasureDisk(cluster string) (Disk, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(cluster, &stat); err != nil {
		return Disk{}, fmt.Errorf("measure the disk of the private database: %w", err)
	}
	return Disk{Size: int64(stat.Blocks * uint64(stat.Bsize)), Available: int64(stat.Bavail * uint64(stat.Bsize))}, nil
}

// Low is under a tenth of the disk, but neither so much on a large disk nor so little on a small one.
func (d Disk) Low() bool {
	const least, most = 256 << 20, 10 << 30
	return d.Available < min(max(d.Size/10, least), most)
}

// Full is too little for the next file of the write-ahead log, without which the server stops.
func (d Disk) Full() bool {
	const logFileSize = 16 << 20
	return d.Available < logFileSize
}
