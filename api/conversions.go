package api

import (
	"time"

	"example.com/reeve/actors/spec"
)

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

// eachKnown keeps an unknown list apart from an empty one.
func eachKnown[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	return each(list, convert)
}

func maybe[T ~string](text *string) spec.Optional[T] {
	if text == nil {
		return spec.Optional[T]{}
	}
	return spec.Some(T(*text))
}

func inUTC(at *time.Time) *time.Time {
	if at == nil {
		return nil
	}
	return new(at.UTC())
}

// showTime gives nil for the zero time.
func showTime(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}
