package private

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	clusterFolder = "postgres"
	superuser     = "reeve"
	pollInterval  = 20 * time.Millisecond

	// leftoverWait bounds the wait for the server of a killed Reeve, which writes a checkpoint before it exits.
	leftoverWait = 2 * time.Minute
)

// cluster is a PostgreSQL data folder, and the means to run programs on it.
type cluster struct {
	path    string
	server  installation
	account *syscall.Credential
}

// Exists reports whether the data folder holds a private database.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, clusterFolder))
	return !errors.Is(err, fs.ErrNotExist)
}

// openCluster returns the cluster of the data folder, which it makes on the first call.
func openCluster(ctx context.Context, dir string, fsync bool) (*cluster, error) {
	c := &cluster{path: filepath.Join(dir, clusterFolder)}
	major, err := c.version()
	if err != nil {
		return nil, err
	}
	found := findInstallations(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.server, err = chooseInstallation(found, c.path, major); err != nil {
		return nil, err
	}
	if c.account, err = serverAccount(c.path, dir); err != nil {
		return nil, err
	}
	if major == 0 {
		return c, c.create(ctx, fsync)
	}
	return c, c.fixOwner()
}

// version is the cluster's major version, or 0 when it has yet to be made.
func (c *cluster) version() (int, error) {
	entries, err := os.ReadDir(c.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("%w: run Reeve as the user who made this data folder, or choose another data_dir", err)
	}
	text, err := os.ReadFile(filepath.Join(c.path, "PG_VERSION"))
	major, _, _ := strings.Cut(strings.TrimSpace(string(text)), ".")
	number, _ := strconv.Atoi(major)
	if err != nil || number <= 0 {
		return 0, fmt.Errorf("%s is not a PostgreSQL data folder (it has no readable PG_VERSION): "+
			"move it away, or choose another data_dir", c.path)
	}
	return number, nil
}

// create builds the cluster aside and renames it, so that an interrupted first start leaves no half of one.
func (c *cluster) create(ctx context.Context, fsync bool) error {
	draft := &cluster{path: c.path + ".new", server: c.server, account: c.account}
	if leftover, err := draft.claim(ctx); err == nil {
		_ = leftover.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(draft.path); err != nil {
		return err
	}
	if err := os.Mkdir(draft.path, 0o700); err != nil {
		return err
	}
	if err := chownTo(draft.path, c.account); err != nil {
		return err
	}
	folder, err := draft.claim(ctx)
	if err != nil {
		return err
	}
	defer folder.Close()

	// Whoever can reach the socket can read the files beside it, so a password would add nothing.
	args := []string{"--username", superuser, "--auth-local", "trust", "--auth-host", "reject",
		"--encoding", "UTF8", "--locale", "C", "--data-checksums"}
	if !fsync {
		args = append(args, "--no-sync")
	}
	if out, err := draft.command(folder, "initdb", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("make the private database in %s: initdb: %w: %s", c.path, err, lastLines(string(out)))
	}
	// Unlike os.Rename, this replaces an empty folder.
	if err := syscall.Rename(draft.path, c.path); err != nil {
		return fmt.Errorf("move the new database to %s: %w", c.path, err)
	}
	parent, err := os.Open(filepath.Dir(c.path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.Sync()
}

// fixOwner makes a data folder that was copied, and so lost its owner or mode, acceptable to PostgreSQL again.
func (c *cluster) fixOwner() error {
	info, err := os.Stat(c.path)
	if err != nil {
		return err
	}
	if info.Mode().Perm() != 0o700 {
		if err := os.Chmod(c.path, 0o700); err != nil {
			return err
		}
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Uid != 0 || c.account == nil {
		return nil
	}
	var paths []string
	err = filepath.WalkDir(c.path+"/", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		return err
	}
	// The top folder goes last: while it is root's, an interrupted pass is repeated.
	for _, path := range slices.Backward(paths) {
		if err := chownTo(path, c.account); err != nil {
			return err
		}
	}
	return nil
}

// claim opens and locks the cluster's folder. Every PostgreSQL process inherits the descriptor, so getting the
// lock proves that all processes of the previous run are gone, which a process id in a file cannot.
func (c *cluster) claim(ctx context.Context) (*os.File, error) {
	folder, err := os.Open(c.path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, leftoverWait)
	defer cancel()
	for {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return folder, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			stopLeftover(c.path)
			err = sleep(ctx, pollInterval)
		}
		if err != nil {
			_ = folder.Close()
			return nil,
				fmt.Errorf("wait for the previous PostgreSQL in %s to exit (its process id is in postmaster.pid there): %w",
					c.path, err)
		}
	}
}

// removeStaleLocks deletes what a killed server left. PostgreSQL would refuse to start whenever another
// process has since got the old id. The lock files of a server that someone started by hand are left alone.
func (c *cluster) removeStaleLocks() {
	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		path := filepath.Join(c.path, name)
		text, err := os.ReadFile(path)
		if lines := strings.Split(string(text), "\n"); err == nil && (len(lines) < 2 || lines[1] == childPath(c.path)) {
			_ = os.Remove(path) // PostgreSQL names the file if it is still in the way.
		}
	}
}

// command prepares one of the server's programs to run on the claimed folder.
func (c *cluster) command(folder *os.File, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(c.server.program(program), append([]string{"-D", childPath(c.path)}, args...)...)
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{folder}
	// Neither Reeve's secrets nor the user's PG* variables are for this server.
	cmd.Env = []string{
		"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"),
	}
	cmd.SysProcAttr = childAttributes(c.account)
	return cmd
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
