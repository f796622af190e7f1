package api

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/api/auth"
	"example.com/reeve/persistence/identity"
)

func TestATenantsLargeAnswersShareOneRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenants, began := newCapacities(0).tenants, time.Now()
		answers := []struct {
			tenant string
			bytes  int
		}{{"greedy", answerBytesPerSecond}, {"greedy", answerBytesPerSecond}, {"greedy", 1000}, {"modest", 16 << 20}}
		took := together(len(answers), func(i int) time.Duration {
			c := &call{Caller: auth.Caller{Bearer: identity.Bearer{Name: answers[i].tenant, Tenant: true}},
				request: httptest.NewRequest(http.MethodGet, "/", nil), shares: shares{capacity: tenants}}
			c.paceAnswer(answers[i].bytes)
			return time.Since(began)
		})
		if max(took[0], took[1]) != 2*time.Second || took[2] != 0 || took[3] != time.Second/4 {
			t.Errorf("the answers waited %v", took)
		}
	})
}
