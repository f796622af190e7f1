package ipxe

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Machine is the hardware on which iPXE runs.
type Machine struct {
	Client  *http.Client
	Header  http.Header // added to every request
	NICs    []net.HardwareAddr
	BootNIC int // the index of netX
	UUID    string
	Serial  string
	UEFI    bool
	ARM64   bool
	Second  time.Duration // how long a script's second lasts

	Print        func(line string)
	Fetching     func(url string) // may be nil
	DiskBoots    func(drive int) bool
	RefuseKernel func() bool // true turns a kernel's download into a 403
}

// Ending is how iPXE gave up control.
type Ending int

// The endings of a run.
const (
	Exited Ending = iota + 1
	Failed
	BootedKernel
	BootedDisk
	Rebooted
	PoweredOff
	Stuck
)

// Outcome is the result of a run.
type Outcome struct {
	Ending Ending
	// Detail is the command line after BootedKernel, and the reason after Stuck.
	Detail string
	// Drive is the one that boots after BootedDisk, counted from zero.
	Drive int
}

// maxDepth stands in for the end of iPXE's small stack.
const maxDepth = 32

type interpreter struct {
	Machine
	settings map[string]setting
	images   []*image
	selected *image
	depth    int
	outcome  Outcome // set once a command has left iPXE for good
}

// script is one running script.
type script struct {
	url         *url.URL
	lines       []string
	next        int
	lineDone    bool
	done        bool
	replacement *image
}

// Run boots from the script at entryURL, as DHCP would have named it.
func Run(ctx context.Context, machine Machine, entryURL string) Outcome {
	in := &interpreter{Machine: machine, settings: builtinSettings(machine)}
	code := in.chain(ctx, &script{url: &url.URL{}}, []string{"--autofree", entryURL})
	switch {
	case in.outcome.Ending != 0:
		return in.outcome
	case code != 0:
		return Outcome{Ending: Failed}
	default:
		return Outcome{Ending: Exited}
	}
}

func (in *interpreter) runScript(ctx context.Context, img *image) errno {
	if in.depth == maxDepth {
		return errNoMemory
	}
	in.depth++
	defer func() { in.depth-- }()

	for {
		text := strings.ReplaceAll(string(img.data), "\r\n", "\n")
		s := &script{url: img.url, lines: strings.Split(strings.ReplaceAll(text, "\\\n", ""), "\n")}
		var code errno
		for code == 0 && !s.done && s.next < len(s.lines) {
			_, words := splitLine(s.lines[s.next])
			s.next++
			code = in.runLine(ctx, s, words)
		}
		if s.replacement == nil {
			return code
		}
		img = s.replacement
		in.pause(ctx, loopPause)
	}
}

func splitLine(line string) (label string, words []string) {
	words = strings.Fields(line)
	if len(words) > 0 && words[0][0] == ':' {
		label, words = words[0][1:], words[1:]
	}
	for i, word := range words {
		if word[0] == '#' {
			return label, words[:i]
		}
	}
	return label, words
}

// runLine splits before it expands, as iPXE does: a variable's value is never an operator.
func (in *interpreter) runLine(ctx context.Context, s *script, words []string) errno {
	var code errno
	s.lineDone = false
	for run := true; ; {
		end := 0
		for end < len(words) && words[end] != "||" && words[end] != "&&" && words[end] != ";" {
			end++
		}
		if run {
			code = in.runCommand(ctx, s, words[:end])
		}
		if ctx.Err() != nil {
			in.leave(PoweredOff, "")
		}
		s.done = s.done || in.outcome.Ending != 0
		if s.done || s.lineDone || end == len(words) {
			return code
		}
		run = words[end] == ";" || (words[end] == "&&") == (code == 0)
		words = words[end+1:]
	}
}

func (in *interpreter) runCommand(ctx context.Context, s *script, words []string) errno {
	if len(words) == 0 {
		return 0
	}
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = in.expand(word)
	}
	code := in.command(ctx, s, args[0], args[1:])
	if code != 0 {
		in.settings["errno"] = numberSetting("uint32", int64(code))
	}
	return code
}

func (in *interpreter) leave(ending Ending, detail string) errno {
	if in.outcome.Ending == 0 {
		in.outcome = Outcome{Ending: ending, Detail: detail}
	}
	return 0
}

func (in *interpreter) pause(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
		in.leave(PoweredOff, "")
	}
}
