package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/api/textfile"
)

const (
	// StandardStream is the file name that stands for standard input or output.
	StandardStream = "-"
	// maxTextFile is above every limit of the server, whose refusal names the exact one.
	maxTextFile = 4 << 20
)

// readFile reads a file, or standard input for "-". What names the flag or argument in errors.
func (s *session) readFile(what, path string, limit int64) ([]byte, error) {
	source := s.cmd.InOrStdin()
	switch {
	case path == "":
		return nil, usagef("%s needs a file, or - for standard input", what)
	case path != StandardStream:
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(what, path, err)
		}
		defer file.Close()
		source = file
	case s.stdinReader != "":
		return nil, usagef("%s and %s cannot both read standard input; give one of them a file", s.stdinReader, what)
	default:
		s.stdinReader = what
	}
	content, err := interruptible(s, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, limit+1)) })
	switch {
	case err != nil && s.ctx.Err() == nil:
		return nil, unreadable(what, path, err)
	case int64(len(content)) > limit:
		return nil, usagef("%s: %s is larger than %d MiB, which is too large for Reeve", what, path, limit>>20)
	}
	return content, err
}

func unreadable(what, path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	// What stands in place of a secret's file may be the secret.
	if strings.HasSuffix(what, "-file") {
		path = "its file"
	}
	return usagef("%s: cannot read %s: %v", what, path, err)
}

// interruptible lets Ctrl-C end a read that nobody answers.
func interruptible(s *session, read func() ([]byte, error)) ([]byte, error) {
	type answer struct {
		content []byte
		err     error
	}
	answers := make(chan answer, 1)
	go func() {
		content, err := read()
		answers <- answer{content, err}
	}()
	select {
	case a := <-answers:
		return a.content, a.err
	case <-s.ctx.Done():
		return nil, exitf(exitInterrupted, "interrupted; nothing was changed")
	}
}

// readText reads the file at path, which a flag names, as UTF-8 or as the UTF-16 that PowerShell writes.
func (s *session) readText(flag, path string) (string, error) {
	content, err := s.readFile("--"+flag, path, maxTextFile)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(content, textfile.UTF8)
	if err != nil {
		return "", usagef("--%s: %v, and not compressed", flag, err)
	}
	return text, nil
}

// optionalText is nil unless the flag is given.
func (s *session) optionalText(flag string) (*string, error) {
	if !s.given(flag) {
		return nil, nil
	}
	text, err := s.readText(flag, s.flag(flag))
	return &text, err
}

// readScript is optionalText for a file that cannot be empty, as it is when the program that was to
// write it has failed.
func (s *session) readScript(flag string) (*string, error) {
	script, err := s.optionalText(flag)
	if err == nil && script != nil && strings.TrimSpace(*script) == "" {
		return nil, usagef("--%s: the file is empty; a script starts with the line #!ipxe", flag)
	}
	return script, err
}

// ReadPassword reads a password, which may be empty, as every other command does, for one that needs no server.
func ReadPassword(ctx context.Context, cmd *cobra.Command, flag, path, prompt string) (string, error) {
	s := &session{ctx: ctx, cmd: cmd, log: newOutput(cmd.ErrOrStderr())}
	password, err := s.readSecretLine(flag, path, prompt)
	s.warnOfSpaces(flag, password)
	return password, err
}

// readSecret reads the file that a flag names, and refuses an empty one.
func (s *session) readSecret(flag, prompt string) (string, error) {
	secret, err := s.readSecretLine(flag, s.flag(flag), prompt)
	if err == nil && secret == "" {
		return "", usagef("--%s: the secret is empty", flag)
	}
	return secret, err
}

// readSecretLine reads the one line of a file, if it has any. A terminal is asked, without echo.
func (s *session) readSecretLine(flag, path, prompt string) (secret string, err error) {
	if terminal := asTerminal(s.cmd.InOrStdin()); terminal != nil && path == StandardStream {
		secret, err = s.askSecret(terminal, prompt)
	} else {
		secret, err = s.readText(flag, path)
	}
	lines := strings.FieldsFunc(secret, func(r rune) bool { return r == '\r' || r == '\n' })
	switch lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }); {
	case err != nil || len(lines) == 0:
		return "", err
	case len(lines) > 1:
		return "", usagef("--%s: the file has more than one line; it must hold the secret and nothing else", flag)
	}
	return lines[0], nil
}

// optionalPassword is nil unless the flag is given.
func (s *session) optionalPassword(flag, prompt string) (*string, error) {
	if !s.given(flag) {
		return nil, nil
	}
	password, err := s.readSecret(flag, prompt)
	s.warnOfSpaces(flag, password)
	return &password, err
}

func (s *session) warnOfSpaces(flag, password string) {
	if password != strings.TrimSpace(password) {
		s.log.say("Warning: the password from --%s starts or ends with a space, which is kept as part of it.", flag)
	}
}

func (s *session) askSecret(terminal *os.File, prompt string) (string, error) {
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	s.log.write(prompt + ": ")
	secret, err := interruptible(s, func() ([]byte, error) { return term.ReadPassword(fd) })
	s.log.write("\n")
	// After Ctrl-C the echo is still off.
	return string(secret), errors.Join(err, term.Restore(fd, before))
}
