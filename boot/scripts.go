package boot

import (
	"strconv"
	"strings"

	"example.com/reeve/actors/lifecycle"
)

// maxConsoleText bounds a name or a note on the machine's console.
const maxConsoleText = 400

// withURLs is the tenant's script with the attempt's URLs set after its first line.
func withURLs(answer lifecycle.BootAnswer, base string) string {
	urls := urlsOf(base, answer.Host, answer.Token)
	first, rest, _ := strings.Cut(string(answer.Script), "\n")
	// A trailing backslash would continue the #!ipxe line, and swallow the first `set`.
	return strings.ReplaceAll(first, `\`, "") + "\n" +
		"set phone-home-url " + urls.signal(lifecycle.SignalPhoneHome) + "\n" +
		"set installed-url " + urls.signal(lifecycle.SignalInstalled) + "\n" +
		"set failed-url " + urls.signal(lifecycle.SignalFailed) + "\n" +
		"set cloudinit-url " + urls.seed() + "\n" +
		"set progress-url " + urls.progress() + "\n" +
		"set files-url " + base + filesPath + "\n" +
		rest
}

// waitScript sleeps, and then returns to the entry script. If the machine did not come from there, it chains to it
// with --replace, so that scripts do not pile up in iPXE's memory.
func waitScript(answer lifecycle.BootAnswer, base string) string {
	host, colon, note := caption(answer)
	return "#!ipxe\necho Reeve: " + host + colon + note + "\n" +
		"sleep " + strconv.Itoa(wholeSeconds(answer.Delay)) + "\n" +
		"set reeve-next ask\n" +
		"isset ${reeve-entry} || chain --replace --autofree " + base + entryPath + "\n"
}

// diskScript ends in `exit 1` because UEFI cannot sanboot, and stops in its setup menu after a plain exit.
func diskScript(answer lifecycle.BootAnswer) string {
	host, colon, note := caption(answer)
	drive := "80"
	if answer.BIOSDrive != 0 {
		drive = strconv.FormatUint(uint64(answer.BIOSDrive), 16)
	}
	return "#!ipxe\necho Reeve: " + host + colon + note + "\n" +
		"set reeve-next disk\n" +
		"iseq ${platform} pcbios && sanboot --no-describe --drive 0x" + drive + " ||\n" +
		"exit 1\n"
}

// caption is the line for the machine's console. It is in parts, so that a script is built in one allocation.
func caption(answer lifecycle.BootAnswer) (host, colon, note string) {
	if answer.Host != "" {
		colon = ": "
	}
	return consoleText(answer.Host), colon, consoleText(answer.Note)
}

// consoleText makes text safe after `echo`. iPXE has no quoting, so whatever it would obey is replaced.
func consoleText(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case ';':
			return ','
		case '$', '&', '|', '#', '\\':
			return '?'
		}
		switch {
		case r < ' ':
			return ' '
		case r > '~':
			return '?'
		}
		return r
	}, text[:min(len(text), maxConsoleText)])
}
