package admission

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/api/auth"
	"example.com/reeve/persistence/identity"
)

func TestATenantsLargeAnswersShareOneRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits, began := NewLimits(0, nil), time.Now()
		answers := []struct {
			tenant string
			bytes  int
		}{{"greedy", answerBytesPerSecond}, {"greedy", answerBytesPerSecond}, {"greedy", 1000}, {"modest", 16 << 20}}
		tickets := make([]*Ticket, len(answers))
		for i, answer := range answers {
			ticket, err := limits.Admit(&auth.Caller{Bearer: identity.Bearer{Name: answer.tenant, Tenant: true}}, false)
			if err != nil {
				t.Fatal(err)
			}
			tickets[i] = &ticket
		}
		took := make([]time.Duration, len(answers))
		var answering sync.WaitGroup
		for i, ticket := range tickets {
			answering.Go(func() {
				done, _ := ticket.BeginAnswer(t.Context(), answers[i].bytes, false)
				done()
				took[i] = time.Since(began)
			})
		}
		answering.Wait()
		if max(took[0], took[1]) != 2*time.Second || took[2] != 0 || took[3] != time.Second/4 {
			t.Errorf("the answers waited %v", took)
		}
	})
}
