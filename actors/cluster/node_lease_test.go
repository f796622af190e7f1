package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// No timer cancels this context, as none has fired yet in a process that has just thawed.
func TestAWriteEndsWithTheLeaseWhenItIsNextAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held := NodeLease{origin: time.Now()}
		held.until.Store(int64(10 * time.Second))
		inner, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx := held.Checked(inner, cancel)
		if time.Sleep(9 * time.Second); ctx.Err() != nil {
			t.Fatal("the write ended under a valid lease")
		}
		if time.Sleep(time.Second); ctx.Err() == nil || inner.Err() == nil {
			t.Fatal("the write outlived the lease")
		}
	})
}
