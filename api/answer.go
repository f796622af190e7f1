package api

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/api/problem"
)

// answerWriter sends what a request has made. Its reader may be slow, so meanwhile the request holds no permit, and is
// charged for the bytes.
type answerWriter struct{ call *call }

var errAnswerRefused = errors.New("the answer was replaced by a refusal")

func (w answerWriter) Write(answer []byte) (int, error) {
	c := w.call
	// A change has been made, and a page that has begun must be ended. Any other answer can be asked for again.
	if units := len(answer) / bytesPerUnit; units > 0 && c.request.Method == http.MethodGet && !c.response.Written() {
		release, ok := c.capacity.memory.Take(c.budgetName(), units)
		if !ok {
			c.releasePermits()
			problem.Write(c.response, c.outOfMemory())
			return 0, errAnswerRefused
		}
		defer release()
	} else {
		defer c.overdrawMemory(len(answer))()
	}
	c.releasePermits()
	c.paceAnswer(len(answer))
	return c.response.Write(answer)
}

// A tenant's large answers are paced, because one that is cheap to ask for can cost a millisecond to encode.
const (
	pacedAnswerBytes     = 128 << 10
	answerBytesPerSecond = 64 << 20
)

func (c *call) paceAnswer(bytes int) {
	if bytes < pacedAnswerBytes || !c.capacity.shared {
		return
	}
	// This fails only if the caller has left, which the write finds out.
	if release, err := c.capacity.sending.Acquire(c.request.Context(), c.Label()); err == nil {
		defer release()
		time.Sleep(time.Duration(bytes) * time.Second / answerBytesPerSecond)
	}
}

type humaContext = huma.Context

// answering has huma write through an [answerWriter].
type answering struct {
	humaContext
	call *call
}

func (a answering) BodyWriter() io.Writer { return answerWriter{a.call} }
