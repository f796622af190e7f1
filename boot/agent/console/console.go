package console

import (
	"context"
	"io"
	"log/slog"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/reeve/boot/agent/protocol"
)

// Console is safe for concurrent use.
type Console struct {
	out io.Writer

	mu      sync.Mutex
	secrets []string
	tail    string
}

// New gives a console that makes one write to out for each line.
func New(out io.Writer) *Console { return &Console{out: out} }

// Logger prints on the console.
func (c *Console) Logger() *slog.Logger { return slog.New(handler{console: c}) }

// HideToken keeps the path of one of Reeve's URLs, which holds a token, out of all that follows.
func (c *Console) HideToken(address string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return
	}
	// A token is longer than any word in a route.
	const shortestToken = 16
	c.mu.Lock()
	defer c.mu.Unlock()
	for part := range strings.SplitSeq(parsed.EscapedPath(), "/") {
		if len(part) >= shortestToken {
			c.secrets = append(c.secrets, part)
		}
	}
}

var (
	urlUser  = regexp.MustCompile(`(://)[^/\s"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// Clean takes tokens, and the user and query of any URL, out of a text, and also what would steer a terminal.
func (c *Console) Clean(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "...")
	}
	text = urlUser.ReplaceAllString(urlQuery.ReplaceAllString(text, "$1"), "$1")
	return strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Tail gives the last lines, as many as a report may carry.
func (c *Console) Tail() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tail
}

func (c *Console) print(text string) {
	// The kernel's log refuses a line of about 1,000 bytes.
	const maxLineBytes = 900
	text = c.Clean(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		for part := range slices.Chunk([]byte(line), maxLineBytes) {
			_, _ = io.WriteString(c.out, string(part)+"\n") // There is nowhere else to say so.
		}
		c.tail += line + "\n"
	}
	for len(c.tail) > protocol.MaxLogBytes {
		_, c.tail, _ = strings.Cut(c.tail, "\n")
	}
}

// handler leaves out the time, which the kernel's log adds, and writes the message as a sentence.
type handler struct {
	console *Console
	attrs   []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h handler) WithGroup(string) slog.Handler                    { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.console, slices.Concat(h.attrs, attrs)}
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), record.Attrs) {
		if attr.Key == "error" {
			line += ": " + attr.Value.String()
		} else {
			line += " " + attr.String()
		}
	}
	h.console.print(line)
	return nil
}
