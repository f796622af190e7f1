package client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

// Import is an inventory to register.
type Import struct {
	// File is sent as it was saved. It is CSV unless JSON is set.
	File []byte
	JSON bool
	// Encoding is that of File, and empty for UTF-8.
	Encoding textfile.Encoding

	DryRun bool
	// Update changes known hosts. Available takes new hosts as free to use even if they are On.
	Update, Available bool
	// Sent, if not nil, hears how many bytes have left, from another goroutine.
	Sent func(bytes int)
}

// ImportHosts registers an inventory, all or nothing. A refusal lists each error with its line.
func (c *Client) ImportHosts(ctx context.Context, in Import) (wire.Imported, error) {
	contentType := "text/csv"
	if in.JSON {
		contentType = "application/json"
	}
	if in.Encoding != "" {
		contentType += "; charset=" + string(in.Encoding)
	}
	return call[wire.Imported](ctx, c, request{
		method: http.MethodPost, path: "/hosts/import", keyed: !in.DryRun, timeout: 15 * time.Minute,
		query: parameters(map[string]string{"dryRun": flag(in.DryRun), "update": flag(in.Update),
			"available": flag(in.Available)}, nil),
		header: http.Header{"Content-Type": {contentType}, "Expect": {"100-continue"}},
		upload: func() (io.Reader, int64) {
			return io.TeeReader(bytes.NewReader(in.File), &byteCounter{report: in.Sent}), int64(len(in.File))
		},
	})
}

type byteCounter struct {
	total  int
	report func(int)
}

func (m *byteCounter) Write(p []byte) (int, error) {
	if m.total += len(p); m.report != nil {
		m.report(m.total)
	}
	return len(p), nil
}
