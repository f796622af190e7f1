package boot

import (
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

// agentScript boots the agent. A 64-bit machine under BIOS says that it is i386.
func agentScript(answer lifecycle.BootAnswer, base, extraArgs string) *script {
	urls := urlsOf(base, answer.Host, answer.Token)
	files := base + agentFilesPath + "${reeve-arch}/"
	kernelLine := []string{
		"initrd=" + agentfiles.Initramfs,
		protocol.URLParameter + "=" + urls.agent(),
		protocol.InterfaceParameter + "=01-${netX/mac:hexhyp}",
		// EDD tells which disk the BIOS boots first. A kernel that panics restarts, and so asks for the agent again.
		"edd=on", "panic=10",
		// The kernel would print this line, with the token in it, on the console.
		"quiet",
		"console=tty0", "console=${reeve-serial},115200",
	}
	kernelLine = append(kernelLine, strings.Fields(extraArgs)...)
	s := newScript()
	s.add("set failed-url ", urls.signal(lifecycle.SignalFailed), "\n")
	s.echo(answer.Host, "booting the agent, "+answer.Note)
	s.add("set reeve-arch ", string(protocol.AMD64), "\n",
		"set reeve-serial ttyS0\n",
		"iseq ${buildarch} arm64 && set reeve-arch ", string(protocol.ARM64), " ||\n",
		"iseq ${buildarch} arm64 && set reeve-serial ttyAMA0 ||\n",
		"kernel ", files, agentfiles.Kernel, " ", strings.Join(kernelLine, " "), "\n",
		"initrd ", files, agentfiles.Initramfs, "\n",
		"boot\n")
	return s
}
