package modules

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Loader tries each module once.
type Loader struct {
	root   fs.FS
	insert func(file, parameters string) error
	log    *slog.Logger

	index      Index
	parameters map[string][]string
	tried      map[string]bool
	// seen has the devices that have had their turn, by their uevent files.
	seen map[string]bool
}

// NewLoader reads the index below root. Like modprobe, it obeys MODULE.PARAMETER=VALUE and modprobe.blacklist= on
// the kernel line.
func NewLoader(
	root fs.FS, kernelLine []string, insert func(file, parameters string) error, log *slog.Logger,
) (*Loader, error) {
	l := &Loader{
		root: root, insert: insert, log: log,
		parameters: map[string][]string{}, tried: map[string]bool{}, seen: map[string]bool{},
	}
	text, err := fs.ReadFile(root, IndexFile)
	if err == nil {
		err = json.Unmarshal(text, &l.index)
	}
	if err != nil {
		return nil, fmt.Errorf("read the list of drivers: %w", err)
	}
	for _, word := range kernelLine {
		if names, found := strings.CutPrefix(word, "modprobe.blacklist="); found {
			for name := range strings.SplitSeq(names, ",") {
				l.tried[Name(name)] = true
			}
		} else if name, parameter, found := strings.Cut(word, "."); found {
			l.parameters[Name(name)] = append(l.parameters[Name(name)], parameter)
		}
	}
	return l, nil
}

// Insert puts a module of the initramfs into the running kernel.
func Insert(file, parameters string) error {
	module, err := os.Open("/" + file)
	if err != nil {
		return err
	}
	defer module.Close()
	return unix.FinitModule(int(module.Fd()), parameters, 0)
}

// Scan loads the drivers of the devices that have appeared since the last scan, and of those that appear behind them.
func (l *Loader) Scan() {
	for _, name := range l.index.Names() {
		if l.index[name].Always {
			l.load(name)
		}
	}
	for found := true; found; {
		found = false
		// Not every bus has modalias files, but all name the alias in uevent.
		files, _ := fs.Glob(l.root, "sys/bus/*/devices/*/uevent") // The pattern is well formed.
		for _, file := range files {
			if l.seen[file] {
				continue
			}
			l.seen[file] = true
			for _, name := range l.index.Drivers(l.modalias(file)) {
				if !l.tried[name] {
					found = true
					l.log.Info("Loading the driver " + name)
					l.load(name)
				}
			}
		}
	}
}

func (l *Loader) modalias(file string) string {
	text, _ := fs.ReadFile(l.root, file) // A device that has gone needs no driver.
	for line := range strings.Lines(string(text)) {
		if alias, found := strings.CutPrefix(line, "MODALIAS="); found {
			return strings.TrimSuffix(alias, "\n")
		}
	}
	return ""
}

func (l *Loader) load(name string) {
	if l.tried[name] {
		return
	}
	l.tried[name] = true
	for _, before := range l.index[name].Before {
		l.load(before)
	}
	err := l.insert(path.Join(Folder, name+".ko"), strings.Join(l.parameters[name], " "))
	// A module says ENODEV of a processor or a firmware that it is not for.
	if err != nil && !errors.Is(err, unix.ENODEV) && !errors.Is(err, unix.EEXIST) {
		l.log.Warn("The driver "+name+" did not load", "error", err)
	}
	for _, after := range l.index[name].After {
		l.load(after)
	}
}
