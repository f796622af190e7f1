package wire

// Tagged is part of everything that can be changed on a condition.
type Tagged struct {
	ETag string `json:"etag,omitempty" doc:"As in the ETag header, for If-Match. It changes with what callers can set. Lists leave it out, and so may the answer to a change."`
}
