package api

import (
	"context"
	"encoding/base64"
	"strconv"
	"strings"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// Paging is the part of a list's input that picks a page. huma reads only exported types.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before. Give the same filters with it."`
	Limit  int    `query:"limit" default:"500" minimum:"1" maximum:"5000" doc:"The most items on the page."`
}

// page reads one page of a list whose items are all small. The name is in its cursors.
func page[T any](
	ctx context.Context, s *service, list string, in Paging,
	read func(page persistence.Page, position int64) (items []T, next string, err error),
) (wire.List[T], error) {
	position, after, err := s.startOfPage(ctx, list, in.Cursor)
	if err != nil {
		return wire.List[T]{}, err
	}
	items, next, err := read(persistence.Page{After: after, Limit: in.Limit}, position)
	return wire.List[T]{Items: orEmpty(items), Next: cursorOf(list, position, next), Position: position}, err
}

// startOfPage reads the event position before the first page. It then travels in the cursor, so that watching from it
// misses no change to any page.
func (s *service) startOfPage(ctx context.Context, list, cursor string) (position int64, after string, err error) {
	if cursor == "" {
		clock, err := s.store.Events.Clock(ctx)
		return clock.Last, "", err
	}
	position, after, ok := readCursor(list, cursor)
	if !ok {
		return 0, "", badCursor()
	}
	return position, after, nil
}

// cursorOf is empty after the last page, which has no key to go on from.
func cursorOf(list string, position int64, after string) string {
	if after == "" {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString([]byte(list + " " + strconv.FormatInt(position, 10) + " " + after))
}

func badCursor() *problem.Error {
	return problem.Invalid("cursor", "is not the next of a page of this list; start again without one")
}

func readCursor(list, cursor string) (position int64, after string, ok bool) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	parts := strings.Split(string(text), " ")
	if err != nil || len(parts) != 3 || parts[0] != list || strings.ContainsFunc(parts[2], func(r rune) bool {
		return r < ' ' || r > '~'
	}) {
		return 0, "", false
	}
	position, err = strconv.ParseInt(parts[1], 10, 64)
	return position, parts[2], err == nil && position >= 0
}
