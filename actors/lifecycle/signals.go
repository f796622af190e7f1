package lifecycle

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// SignalKind is what a machine reports.
type SignalKind string

// The signals.
const (
	SignalPhoneHome SignalKind = "phone-home"
	SignalInstalled SignalKind = "installed"
	SignalFailed    SignalKind = "failed"
)

const (
	// MaxLogBytes is how much of the end of an installer's log is kept.
	MaxLogBytes = 8 << 10
	// maxReports is how many failure reports of one serve are kept.
	maxReports = 3
)

// Signal is a call to one of the attempt's URLs.
type Signal struct {
	What   SignalKind
	Token  spec.Secret
	Source netip.Addr
	// Errno, as iPXE prints it, and Log may come with a failure.
	Errno, Log string
}

// Kind names the message.
func (m Signal) Kind() string { return string(m.What) }

func (m Signal) apply(t *turn) *spec.RequestError {
	if err := t.checkBootToken(m.Token); err != nil {
		return err
	}
	if t.attempt().Serves == 0 {
		return wrongState("this attempt's script has not been served yet")
	}
	switch m.What {
	case SignalPhoneHome:
		t.phonedHome(m.Source)
	case SignalInstalled:
		t.installed()
	case SignalFailed:
		t.failureReported(m)
	}
	return nil
}

func (h *Host) checkBootToken(token spec.Secret) *spec.RequestError {
	if h.BootToken == "" || subtle.ConstantTimeCompare([]byte(token), []byte(h.BootToken)) != 1 {
		return &spec.RequestError{Code: spec.CodeStaleToken, Message: "this is not the token of the host's current attempt"}
	}
	return nil
}

func (s State) wiping() bool { return s == ReleasingRebootingToErase || s == ReleasingErasing }

func (h *Host) attempting() bool { return h.State.provisioning() || h.State.wiping() }

func (t *turn) phonedHome(source netip.Addr) {
	attempt := t.attempt()
	// A wipe that has said that it failed must not pass by calling home anyway.
	wipeFailed := t.State.wiping() && attempt.Reports > 0
	evidence := t.attempting() && attempt.Completion == CompletionPhoneHome && !wipeFailed
	if attempt.PhonedHome && !evidence {
		return
	}
	attempt.PhonedHome = true
	t.seenAt(source)
	if !evidence {
		t.emitForTenant(Event{Kind: EventPhoneHome, Message: "the machine phoned home, which changes nothing here"})
		return
	}
	t.emitForTenant(Event{Kind: EventPhoneHome, Message: "the machine phoned home"})
	t.carryOut(t.complete(EvidencePhoneHome))
}

func (t *turn) installed() {
	attempt := t.attempt()
	if attempt.Installed || attempt.Reports > 0 || t.alwaysPXE() || !t.HasInstance() {
		return
	}
	// The call proves that the script arrived, whatever doubt there was about its serve.
	attempt.Installed, attempt.ServeValid = true, true
	attempt.AwaitingSince, attempt.QuietSince = time.Time{}, t.now
	if sequence := &t.StateProgress.Sequence; t.State == AssignedWaitingForRebootToReady {
		sequence.Boot = driver.BootDisk
	}
	if t.steersBoots() && (t.BootDevice.Network != "" || t.Instance.Spec.callsInstalled()) {
		t.pointNextBoot(driver.BootDisk)
	}
	t.emitForTenant(Event{Kind: EventInstalled, Message: "the installer has finished"})
}

func (t *turn) failureReported(m Signal) {
	attempt := t.attempt()
	problem := cmp.Or(describeErrno(m.Errno), "the installer reported a failure")
	log := logTail(m.Log, t.BootToken)
	if attempt.Reports >= maxReports || attempt.Reports > 0 && log == "" && problem == attempt.LastError {
		return
	}
	attempt.Reports++
	attempt.LastError = problem
	t.emitForTenant(Event{Kind: EventFailureReported, Message: problem, Log: log})
	if t.attempting() {
		t.voidServe("a failure was reported")
	}
	// iPXE asks again by itself, but an installer that gives up reboots.
	if m.Errno == "" && t.steersBoots() {
		t.pointNextBoot(driver.BootNetwork)
	}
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

// Seed is what an attempt's NoCloud documents are made from.
type Seed struct {
	// InstanceID is new with every attempt, so that cloud-init runs as on a new machine.
	InstanceID    string
	Hostname      string
	UserData      spec.Secret
	NetworkConfig spec.Secret
	PhoneHome     bool
}

// Seed gives the current attempt's seed to the holder of its token.
func (h *Host) Seed(token spec.Secret) (Seed, *spec.RequestError) {
	if err := h.checkBootToken(token); err != nil {
		return Seed{}, err
	}
	if !h.HasInstance() {
		// A wipe must phone home by itself once it is done, not because its OS has booted.
		return Seed{InstanceID: h.Wipe.SeedID, Hostname: h.Name}, nil
	}
	instance := &h.Instance
	return Seed{InstanceID: instance.Attempt.SeedID, Hostname: instance.Name, UserData: instance.Spec.UserData,
		NetworkConfig: instance.Spec.NetworkConfig, PhoneHome: instance.Attempt.Completion == CompletionPhoneHome}, nil
}
