package ipxe

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAKernelIsReadToItsEndAndNotKept(t *testing.T) {
	kernel := strings.NewReader("MZ" + strings.Repeat("x", 2*maxScript))
	if kept, err := receive(kernel); err != nil || len(kept) != headBytes || kernel.Len() != 0 {
		t.Errorf("kept %d bytes and left %d unread: %v", len(kept), kernel.Len(), err)
	}
	_, _ = kernel.Seek(0, io.SeekStart)
	cut := io.MultiReader(kernel, iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := receive(cut); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a download that was cut near its end gave %v", err)
	}
}
