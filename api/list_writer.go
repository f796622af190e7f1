package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// A list whose items can be large is read, encoded and sent a part at a time.
const (
	// maxPageBytes ends a page early, with a cursor for the rest.
	maxPageBytes = 32 << 20
	// A part ends once it has partBytes. The first one shows how many items that is.
	partBytes      = 256 << 10
	firstPartItems = 32
	maxPartItems   = 500
)

// handleList adds a route that writes a [wire.List] of T by itself.
func handleList[T, In any](
	rt *router, r route, handler func(context.Context, *call, *In) (*huma.StreamResponse, error),
) {
	status := cmp.Or(r.status, http.StatusOK)
	r.document = func(operation *huma.Operation) {
		operation.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status),
			Content: map[string]*huma.MediaType{jsonType: {Schema: schemaOf[wire.List[T]](rt)}}}
	}
	handleRaw(rt, r, handler)
}

// listWriter writes the JSON of a [wire.List].
type listWriter struct {
	call  *call
	part  bytes.Buffer
	items int
	sent  int
}

func newListWriter(c *call) *listWriter {
	w := &listWriter{call: c}
	w.part.WriteString(`{"items":[`)
	return w
}

func (w *listWriter) add(item any) error {
	if w.items++; w.items > 1 {
		w.part.WriteByte(',')
	}
	if err := writeJSON(&w.part, item); err != nil {
		return err
	}
	w.part.Truncate(w.part.Len() - len("\n"))
	return nil
}

func (w *listWriter) partIsFull() bool { return w.part.Len() >= partBytes }

// send fails if the reader has left.
func (w *listWriter) send() error {
	if w.sent == 0 {
		w.call.response.Header().Set("Content-Type", jsonType)
	}
	w.sent += w.part.Len()
	_, err := answerWriter{w.call}.Write(w.part.Bytes())
	// A request that waits for its next permit holds no buffer.
	w.part = bytes.Buffer{}
	return err
}

// end takes a cursor, which needs no escaping.
func (w *listWriter) end(next string, position int64) {
	fmt.Fprintf(&w.part, `],"next":%q,"position":%d}`+"\n", next, position)
	_ = w.send() // Nothing is left to do for a reader that has gone.
}

// listing is a list that is written in parts.
type listing[T any] struct {
	// name is in its cursors.
	name string
	read func(page persistence.Page, position int64) (items []T, next string, err error)
	// key is what read takes to go on after an item.
	key func(*T) string
}

// writePage is [page] for a listing. Once it has begun to send, any trouble ends the page early, with a cursor from
// which the caller can go on.
func writePage[T any](ctx context.Context, s *service, c *call, in Paging, l listing[T]) (*huma.StreamResponse, error) {
	position, after, err := s.startOfPage(ctx, l.name, in.Cursor)
	if err != nil {
		return nil, err
	}
	w, partItems := newListWriter(c), firstPartItems
	addPart := func() error {
		items, next, err := l.read(persistence.Page{After: after, Limit: min(partItems, in.Limit-w.items)}, position)
		if err != nil {
			return err
		}
		for i := range items {
			if w.partIsFull() {
				partItems = i
				return nil
			}
			if err := w.add(&items[i]); err != nil {
				return err
			}
			after = l.key(&items[i])
		}
		after, partItems = next, min(max(len(items)*partBytes/max(w.part.Len(), 1), 1), maxPartItems)
		return nil
	}
	if err := addPart(); err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		for after != "" && w.items < in.Limit && w.sent < maxPageBytes {
			if w.send() != nil {
				return
			}
			if c.RunHeavy(ctx) != nil || addPart() != nil {
				break
			}
		}
		w.end(cursorOf(l.name, position, after), position)
	}}, nil
}
