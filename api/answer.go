package api

import (
	"errors"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/api/problem"
)

// answerWriter writes a response's body, within the limits on unread answers.
type answerWriter struct{ call *call }

var errAnswerRefused = errors.New("the answer was replaced by a refusal")

func (w answerWriter) Write(answer []byte) (int, error) {
	c := w.call
	// A change has been made, and a page that has begun must be ended. Any other answer can be asked for again.
	mayRefuse := c.request.Method == http.MethodGet && !c.response.Written()
	done, refusal := c.BeginAnswer(c.request.Context(), len(answer), mayRefuse)
	if refusal != nil {
		problem.Write(c.response, refusal)
		return 0, errAnswerRefused
	}
	defer done()
	return c.response.Write(answer)
}

type humaContext = huma.Context

// answerContext has huma write through an [answerWriter].
type answerContext struct {
	humaContext
	call *call
}

func (a answerContext) BodyWriter() io.Writer { return answerWriter{a.call} }
