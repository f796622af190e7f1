package inventory

import (
	"fmt"
	"slices"
	"strings"
)

// maxProblems bounds the problems that an Error lists.
const maxProblems = 1000

// SearchEnded is in the detail of a refusal that may not count every error of its file.
const SearchEnded = "the search for errors ended"

// Problem is one fault of a file.
type Problem struct {
	// Line counts from 1, and is 0 for a fault of the whole file.
	Line int
	// Column is a CSV column's name or a JSON field's path, if one is at fault.
	Column  string
	Message string
}

func (p Problem) String() string {
	var parts []string
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", p.Line))
	}
	if p.Column != "" {
		parts = append(parts, p.Column)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// Error is all that is wrong with a file.
type Error struct {
	// Problems holds the first thousand that were found, in the file's order.
	Problems []Problem
	Count    int
	// TooLarge says that the only problem is a limit on the file's size.
	TooLarge bool
	// Unfinished says that the file was not read to its end. UncheckedFrom is then the first line that was passed
	// over, unless the last problem is itself the reason.
	Unfinished    bool
	UncheckedFrom int
}

func (e *Error) Error() string {
	if e.Count == 1 {
		return e.Problems[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", e.Problems[0], e.Count-1)
}

func (e *Error) add(line int, column, message string) {
	if e.Count++; len(e.Problems) == maxProblems {
		return
	}
	// A row's fault can come to light at a later row.
	at := len(e.Problems)
	for at > 0 && line > 0 && e.Problems[at-1].Line > line {
		at--
	}
	e.Problems = slices.Insert(e.Problems, at, Problem{Line: line, Column: column, Message: message})
}
