package console

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

func TestLinesHoldNoSecrets(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.HideToken("http://reeve:8471/agent/r1/0123456789abcdef/")
	c.Logger().With("disk", "vda").Warn("Token 0123456789abcdef\x1b[0m failed",
		"error", errors.New(`Get "https://me:p@ss@mirror/a@b.img?sig=1&x=http://y": EOF`))
	if want := "Token ... [0m failed disk=vda: Get \"https://mirror/a@b.img\": EOF\n"; out.String() != want {
		t.Errorf("got %q", &out)
	}
}

func TestTailKeepsTheLastWholeLines(t *testing.T) {
	c := New(&strings.Builder{})
	for i := range 5000 {
		c.Logger().Info(fmt.Sprint("line ", i))
	}
	tail := c.Tail()
	if len(tail) > protocol.MaxLogBytes || len(tail) < protocol.MaxLogBytes-20 ||
		!strings.HasPrefix(tail, "line ") || !strings.HasSuffix(tail, "line 4999\n") {
		t.Errorf("got %d bytes: %.20q", len(tail), tail)
	}
}
