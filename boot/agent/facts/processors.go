package facts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/u-root/u-root/pkg/smbios"
)

func (s System) countProcessors() (sockets, cores int, err error) {
	folder := s.path("sys/devices/system/cpu")
	threads := glob(filepath.Join(folder, "cpu[0-9]*"))
	if len(threads) == 0 {
		return 0, 0, errors.New("the kernel lists none")
	}
	highest, err := number(folder, "kernel_max")
	if err == nil && len(threads) > highest && text(folder, "offline") != "" {
		return 0, 0, fmt.Errorf("the kernel runs only %d of their threads", len(threads))
	}
	// With nosmt on the kernel line, each core still has one thread running.
	siblingsAreOff := slices.Contains([]string{"off", "forceoff"}, text(folder, "smt/control"))
	socketIDs, coreIDs := map[int]bool{}, map[string]bool{}
	for _, thread := range threads {
		socket, err := number(thread, "topology/physical_package_id")
		// A core's own id repeats among the dies of one socket.
		core := text(thread, "topology/thread_siblings_list")
		switch {
		case err == nil && socket >= 0 && core != "":
			socketIDs[socket], coreIDs[core] = true, true
		case !siblingsAreOff || text(thread, "online") != "0":
			return 0, 0, fmt.Errorf("the kernel does not say where %s is", filepath.Base(thread))
		}
	}
	return len(socketIDs), len(coreIDs), nil
}

// processorModel turns to SMBIOS on arm64, whose processors do not tell the kernel their name.
func (s System) processorModel(tables *smbios.Info) string {
	if model := s.cpuinfo("model name"); model != "" {
		return model
	}
	const populated = 0x40
	processors, _ := tables.GetProcessorInfo() // The model is then unknown.
	for _, processor := range processors {
		if model := oneLine(processor.Version); processor.Status&populated != 0 && !slices.Contains(noText, model) {
			return model
		}
	}
	return ""
}

// cpuinfo gives a field of the first processor, or nothing.
func (s System) cpuinfo(field string) string {
	content, _ := os.ReadFile(s.path("proc/cpuinfo"))
	for line := range strings.Lines(string(content)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == field {
			return oneLine(value)
		}
	}
	return ""
}
