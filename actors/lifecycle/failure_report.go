package lifecycle

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// MaxLogBytes is how much of the end of an installer's log is kept.
	MaxLogBytes = 8 << 10
	// maxReports is how many failure reports of one serve are kept.
	maxReports = 3
)

func (t *turn) failureReported(purpose purpose, m Signal) {
	attempt := purpose.attempt(&t.Host)
	problem := cmp.Or(describeErrno(m.Errno), "the installer reported a failure")
	if attempt.bootsAgent() && m.Errno != "" {
		problem = "the machine could not boot the agent: " + problem + "; if its boot files are missing, " +
			"an operator must run: reeve agent build"
	}
	log := logTail(m.Log, attempt.Token)
	if attempt.Reports >= maxReports || attempt.Reports > 0 && log == "" && problem == attempt.LastError {
		return
	}
	attempt.Reports++
	attempt.LastError = problem
	t.emitForTenant(Event{Kind: EventFailureReported, Message: problem, Log: log})
	if purpose != t.purpose() {
		t.failureAfterReady()
		return
	}
	t.voidServe("a failure was reported")
	// iPXE asks again by itself, but an installer that gives up reboots.
	if m.Errno == "" && t.steersBoots() {
		t.pointNextBoot(driver.BootNetwork)
	}
}

// machineText makes what a machine has said fit for a message.
func machineText(text string, token spec.Secret) string {
	return spec.Printable(strings.ReplaceAll(text, string(token), spec.Redacted), spec.MaxMessageBytes)
}

// logTail keeps the end of a log, as text, without the token that a kernel line shows in it.
func logTail(log string, token spec.Secret) string {
	log = strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return spec.PrintableRune(r)
	}, strings.ReplaceAll(log, string(token), spec.Redacted))
	return strings.TrimSpace(strings.ToValidUTF8(log[max(0, len(log)-MaxLogBytes):], ""))
}

// ipxeErrors is keyed by an iPXE error number without its last byte, which varies by platform.
var ipxeErrors = map[uint64]string{
	0x410c61: "a download got HTTP 403 Forbidden",
	0x2d0c61: "a download got HTTP 404 Not Found",
	0x020c61: "a download got HTTP 401 Unauthorized",
	0x1d0c64: "a download got an HTTP 4xx error",
	0x1d0c65: "a download got an HTTP 5xx error",
	0x0f0a60: "a server refused the connection",
	0x4c0720: "a download timed out",
	0x3c0920: "this iPXE build does not support a URL's scheme, such as HTTPS",
	0x2e0080: "a downloaded file is not bootable",
	0x2e0220: "the script uses a command that this iPXE build lacks",
}

func describeErrno(errno string) string {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(errno), "0x"), 16, 32)
	switch {
	case err != nil:
		return ""
	case number == 0:
		return "the script ended without booting anything"
	}
	return fmt.Sprintf("%s (iPXE error 0x%08x)", cmp.Or(ipxeErrors[number>>8], "the script failed"), number)
}
