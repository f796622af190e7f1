package ipxe

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// loopPause keeps a script that loops without sleeping from taking a whole core.
const loopPause = time.Millisecond

func (in *interpreter) command(ctx context.Context, s *script, name string, args []string) errno {
	switch name {
	case "dhcp", "ifconf", "ifopen", "ifclose", "ifstat", "imgstat", "route", "show", "sync":
		return 0
	case "echo":
		if len(args) > 0 && args[0] == "-n" {
			args = args[1:]
		}
		in.Print(strings.Join(args, " "))
		return 0
	case "set":
		return in.set(args)
	case "clear":
		return in.set(args[:min(1, len(args))])
	case "inc":
		return in.inc(args)
	case "isset":
		return check(len(args) == 1 && args[0] != "", errNoSuchThing)
	case "iseq":
		return check(len(args) == 2 && args[0] == args[1], errNotEqual)
	case "goto":
		in.pause(ctx, loopPause)
		return s.jump(args)
	case "exit":
		return s.exit(args)
	case "sleep":
		return in.sleep(ctx, args)
	case "prompt":
		return in.prompt(ctx, args)
	case "chain", "imgexec", "boot":
		return in.chain(ctx, s, args)
	case "kernel", "imgselect", "imgload":
		return in.kernel(ctx, s, args)
	case "imgfetch", "initrd", "module":
		_, code := in.acquire(ctx, s, parseOptions(args))
		return code
	case "imgargs":
		return in.imgargs(args)
	case "imgfree":
		return in.imgfree(args)
	case "sanboot":
		return in.sanboot(args)
	case "reboot":
		return in.leave(Rebooted, "")
	case "poweroff":
		return in.leave(PoweredOff, "")
	case "shell":
		return in.leave(Stuck, "sitting in the iPXE shell")
	default:
		in.Print(name + ": command not found")
		return errUnknownCommand
	}
}

func (in *interpreter) sanboot(args []string) errno {
	const firstDrive = 0x80
	drive := uint64(firstDrive)
	if at := slices.Index(args, "--drive"); at >= 0 {
		var err error
		if drive, err = strconv.ParseUint(strings.Join(args[at+1:min(at+2, len(args))], ""), 0, 8); err != nil {
			return errInvalid
		}
	}
	if in.UEFI || !in.DiskBoots(int(drive)-firstDrive) {
		return errNotBootable
	}
	in.outcome = Outcome{Ending: BootedDisk, Drive: int(drive) - firstDrive}
	return 0
}

func check(ok bool, otherwise errno) errno {
	if ok {
		return 0
	}
	return otherwise
}

func (s *script) jump(args []string) errno {
	if len(args) != 1 {
		return errInvalid
	}
	target := slices.IndexFunc(s.lines, func(line string) bool {
		label, _ := splitLine(line)
		return label != "" && label == args[0]
	})
	if target < 0 {
		return errNoSuchThing
	}
	s.next, s.lineDone = target, true
	return 0
}

func (s *script) exit(args []string) errno {
	s.done = true
	if len(args) == 0 {
		return 0
	}
	status, err := strconv.ParseUint(args[0], 0, 32)
	if err != nil {
		return errInvalid
	}
	return errno(status)
}

func (in *interpreter) sleep(ctx context.Context, args []string) errno {
	seconds, err := strconv.ParseUint(strings.Join(args, " "), 0, 31)
	if err != nil {
		return errInvalid
	}
	in.pause(ctx, time.Duration(seconds)*in.Second)
	return 0
}

// prompt always times out: nobody sits at a simulated keyboard.
func (in *interpreter) prompt(ctx context.Context, args []string) errno {
	opts := parseOptions(args)
	if opts.invalid {
		return errInvalid
	}
	if opts.timeout == 0 {
		return in.leave(Stuck, "waiting for a key at an iPXE prompt")
	}
	in.pause(ctx, time.Duration(opts.timeout.Seconds()*float64(in.Second)))
	return errTimedOut
}

type options struct {
	name              string
	timeout           time.Duration
	autofree, replace bool
	invalid           bool
	rest              []string
}

func parseOptions(args []string) options {
	var opts options
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, value, joined := strings.Cut(args[0], "=")
		args = args[1:]
		if !joined && len(args) > 0 && slices.Contains([]string{"--name", "-n", "--timeout", "-t", "--key", "-k"}, flag) {
			value, args = args[0], args[1:]
		}
		switch flag {
		case "--name", "-n":
			opts.name = value
		case "--timeout", "-t":
			ms, err := strconv.ParseUint(value, 0, 31)
			opts.timeout, opts.invalid = time.Duration(ms)*time.Millisecond, opts.invalid || err != nil
		case "--autofree", "-a":
			opts.autofree = true
		case "--replace", "-r":
			opts.replace = true
		case "-ar", "-ra":
			opts.autofree, opts.replace = true, true
		case "--key", "-k":
		default:
			opts.invalid = true
		}
	}
	opts.rest = args
	return opts
}
