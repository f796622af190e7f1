package admission

import (
	"context"

	"example.com/reeve/api/problem"
)

// A tenant's large answers are paced, because one that is cheap to ask for can cost a millisecond to encode.
const (
	pacedAnswerBytes     = 128 << 10
	answerBytesPerSecond = 64 << 20
)

// BeginAnswer returns when some bytes of an answer may be written. Their reader may be slow, so the request gives up
// its permits, and is charged for the bytes until done is called. Bytes that do not fit are refused only if mayRefuse.
func (t *Ticket) BeginAnswer(ctx context.Context, bytes int, mayRefuse bool) (done func(), refusal *problem.Error) {
	fits := true
	if units := bytes / BytesPerUnit; units > 0 && mayRefuse {
		done, fits = t.class.Memory.Take(t.budgetName(), units)
	} else {
		done = t.OverdrawMemory(bytes)
	}
	t.ReleasePermits()
	if !fits {
		return nil, t.outOfMemory()
	}
	if bytes >= pacedAnswerBytes && t.class.shared {
		// This fails only if the caller has left, which the write finds out.
		_ = t.limits.answers.Wait(ctx, t.caller.Label(), bytes)
	}
	return done, nil
}
