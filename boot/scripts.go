package boot

import (
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"strconv"
	"strings"

	"example.com/reeve/actors/lifecycle"
)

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

// script is the text of an iPXE script that is being built.
type script struct{ text []byte }

// scripts spares an allocation to the answers that a whole fleet asks for again and again, to wait and to go to disk.
var scripts = sync.Pool{New: func() any { return new(script) }}

func newScript() *script {
	s := scripts.Get().(*script)
	s.text = append(s.text[:0], "#!ipxe\n"...)
	return s
}

func (s *script) add(pieces ...string) {
	for _, piece := range pieces {
		s.text = append(s.text, piece...)
	}
}

// echo prints the host's name and a note on the machine's console.
func (s *script) echo(host, note string) {
	s.add("echo Reeve: ")
	if host != "" {
		s.add(consoleText(host), ": ")
	}
	s.add(consoleText(note), "\n")
}

// send ends the use of the script.
func (s *script) send(c *gin.Context) {
	sendHeader(c, http.StatusOK)
	_, _ = c.Writer.Write(s.text) // a machine that hung up will ask again
	scripts.Put(s)
}

// waitScript sleeps, and then returns to the entry script. If the machine did not come from there, it chains to it
// with --replace, so that scripts do not pile up in iPXE's memory.
func waitScript(answer lifecycle.BootAnswer, base string) *script {
	s := newScript()
	s.echo(answer.Host, answer.Note)
	s.add("sleep ", strconv.Itoa(wholeSeconds(answer.Delay)), "\n"+
		"set reeve-next ask\n"+
		"isset ${reeve-entry} || chain --replace --autofree ", base, entryPath+"\n")
	return s
}

// diskScript ends in `exit 1` because UEFI cannot sanboot, and stops in its setup menu after a plain exit.
func diskScript(answer lifecycle.BootAnswer) *script {
	drive := "80"
	if answer.BIOSDrive != 0 {
		drive = strconv.FormatUint(uint64(answer.BIOSDrive), 16)
	}
	s := newScript()
	s.echo(answer.Host, answer.Note)
	s.add("set reeve-next disk\n"+
		"iseq ${platform} pcbios && sanboot --no-describe --drive 0x", drive, " ||\n"+
		"exit 1\n")
	return s
}
