package api

import (
	"context"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// Paging is the part of a list's input that picks a page. huma reads only exported types.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before. Give the same filters with it."`
	Limit  int    `query:"limit" default:"500" minimum:"1" maximum:"5000" doc:"The most items on the page."`
}

// page reads one page of the list with this name. The event position is read before the first
// page and travels in the cursor, so that watching from it misses no change to any page.
func page[T any](
	ctx context.Context, s *service, list string, in Paging,
	read func(page persistence.Page, position int64) (items []T, next string, err error),
) (wire.List[T], error) {
	var result wire.List[T]
	var after string
	if in.Cursor == "" {
		clock, err := s.store.Events.Clock(ctx)
		if err != nil {
			return result, err
		}
		result.Position = clock.Last
	} else {
		var ok bool
		if result.Position, after, ok = readCursor(list, in.Cursor); !ok {
			return result, badCursor()
		}
	}
	items, next, err := read(persistence.Page{After: after, Limit: in.Limit}, result.Position)
	if result.Items = orEmpty(items); next != "" {
		result.Next = base64.RawURLEncoding.EncodeToString([]byte(list + " " + strconv.FormatInt(result.Position, 10) + " " +
			next))
	}
	return result, err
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

func weightOfPage(r *http.Request) int {
	const itemsPerUnit = 64
	query := r.URL.Query()
	limit, err := strconv.Atoi(query.Get("limit"))
	switch {
	case query.Get("name") != "":
		limit = 1
	case err != nil || limit < 1 || limit > wire.MaxPageSize:
		limit = wire.DefaultPageSize
	}
	return 1 + limit/itemsPerUnit
}

// checkFilters refuses a value that nothing can be named, given the parameters' names and values in turn.
func checkFilters(namesAndValues ...string) error {
	for i := 0; i < len(namesAndValues); i += 2 {
		if value := namesAndValues[i+1]; value != "" {
			if refusal := spec.CheckHostName(value); refusal != nil {
				return problem.Invalid(namesAndValues[i], refusal.Message)
			}
		}
	}
	return nil
}

// orEmpty makes an empty list [] in JSON, where nil would be null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// each maps a list, and never gives nil.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
