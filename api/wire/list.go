package wire

// BasePath is where the routes that need a token begin.
const BasePath = "/api/v1"

// List is one page of a list.
type List[T any] struct {
	Items    []T    `json:"items" nullable:"false"`
	Next     string `json:"next" doc:"The cursor of the next page. Empty on the last one."`
	Position int64  `json:"position" doc:"The last event that the list is sure to reflect. Send it as Last-Event-ID to hear of every later change." example:"1042"`
}

// MaxPageSize is the most items that one page may be asked for.
const MaxPageSize = 5000
