package agentbuild

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"example.com/reeve/boot/agent/modules"
)

// drivers are the modules that go into an initramfs.
type drivers struct {
	index modules.Index
	// read has those of the index, and others that were looked at.
	read map[string]*moduleFile

	files fs.FS
	// paths has every module of the package.
	paths map[string]string
}

// pickDrivers takes those of driver_list.go, and all that they depend on.
func pickDrivers(files fs.FS) (*drivers, error) {
	d := &drivers{index: modules.Index{}, read: map[string]*moduleFile{}, files: files, paths: map[string]string{}}
	err := fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if name := moduleName(file); err == nil && name != "" && !entry.IsDir() {
			d.paths[name] = file
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for name, file := range d.paths {
		if !alwaysLoaded.have(file) && !forDevices(file) {
			continue
		}
		module, err := d.module(name)
		if err == nil && (alwaysLoaded.have(file) || len(module.aliases) > 0) {
			err = d.add(name)
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func forDevices(file string) bool { return deviceDrivers.have(file) && !unwanted.have(file) }

func (d *drivers) module(name string) (module *moduleFile, err error) {
	if d.read[name] == nil {
		if d.read[name], err = readModule(d.files, d.paths[name]); err != nil {
			return nil, fmt.Errorf("the kernel package's module %s is damaged: %w", d.paths[name], err)
		}
	}
	return d.read[name], nil
}

func (d *drivers) add(name string) error {
	if _, added := d.index[name]; added {
		return nil
	}
	module, err := d.module(name)
	if err != nil {
		return err
	}
	for _, needed := range module.depends {
		if d.paths[needed] == "" {
			return fmt.Errorf("the kernel package lacks the module %s, which %s needs", needed, name)
		}
	}
	entry := modules.Module{Always: alwaysLoaded.have(d.paths[name])}
	if forDevices(d.paths[name]) {
		entry.Aliases = module.aliases
	}
	if entry.Before, err = d.resolve(slices.Concat(module.softBefore, module.depends)); err != nil {
		return err
	}
	if entry.After, err = d.resolve(slices.Concat(module.softAfter, companions[name])); err != nil {
		return err
	}
	d.index[name] = entry
	for _, other := range slices.Concat(entry.Before, entry.After) {
		if err := d.add(other); err != nil {
			return err
		}
	}
	return nil
}

// resolve gives the modules with these names or aliases. What is built into the kernel has none.
func (d *drivers) resolve(wanted []string) (names []string, err error) {
	for _, word := range wanted {
		if name := modules.Name(word); d.paths[name] != "" {
			names = append(names, name)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(d.paths)) {
			if !algorithms.have(d.paths[name]) {
				continue
			}
			module, err := d.module(name)
			if err != nil {
				return nil, err
			}
			if slices.Contains(module.aliases, word) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
