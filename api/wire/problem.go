package wire

// Code is the stable name of an error.
type Code string

// The codes.
const (
	CodeMalformed          Code = "malformed"
	CodeInvalid            Code = "invalid"
	CodeUnauthenticated    Code = "unauthenticated"
	CodeForbidden          Code = "forbidden"
	CodeNotFound           Code = "not-found"
	CodeMethodNotAllowed   Code = "method-not-allowed"
	CodeTimeout            Code = "request-timeout"
	CodeWrongState         Code = "wrong-state"
	CodeTaken              Code = "already-taken"
	CodeNoFreeHost         Code = "no-free-host"
	CodeOverQuota          Code = "over-quota"
	CodePaused             Code = "site-paused"
	CodeKeyReused          Code = "idempotency-key-reused"
	CodeEventsExpired      Code = "events-expired"
	CodePreconditionFailed Code = "precondition-failed"
	CodeTooLarge           Code = "too-large"
	CodeRateLimited        Code = "rate-limited"
	CodeInternal           Code = "internal"
	CodeUnavailable        Code = "unavailable"
)

// Problem is an error, as an RFC 9457 document.
type Problem struct {
	Type   string       `json:"type" doc:"The code, as a URI." example:"urn:reeve:problem:no-free-host"`
	Title  string       `json:"title" example:"Conflict"`
	Status int          `json:"status" example:"409"`
	Code   Code         `json:"code" doc:"The stable name of the error. Programs act on this, never on the words." example:"no-free-host"`
	Detail string       `json:"detail" doc:"The cause and the next step." example:"no free host: none has the labels of the selector"`
	Errors []FieldError `json:"errors,omitempty" nullable:"false" doc:"Each piece of input that is at fault."`
}

func (p *Problem) Error() string { return p.Detail }

// FieldError is one thing wrong with a request.
type FieldError struct {
	Field   string `json:"field,omitempty" doc:"A JSON path, a parameter or a column." example:"macs[0]"`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty" doc:"The line of an inventory."`
	Host    string `json:"host,omitempty" doc:"The host on that line."`
}
