package lifecycle

import "slices"

// A host holds its lists by pointer, nil when empty, so that == tells whether a turn changed one.

func itemsOf[List ~[]Item, Item any](list *List) []Item {
	if list == nil {
		return nil
	}
	return *list
}

// replaced keeps the pointer if nothing changes, so that the turn needs no commit.
func replaced[List ~[]Item, Item comparable](list *List, next List) *List {
	switch {
	case len(next) == 0:
		return nil
	case slices.Equal(next, itemsOf(list)):
		return list
	}
	return &next
}
