package actors

import (
	"math/rand/v2"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

const (
	firstBackOff = 20 * time.Millisecond
	maxBackOff   = 3 * time.Second
	// panicMemory is how long a panic lengthens the back-off of the next.
	panicMemory = time.Minute
)

// backOff doubles with each failure in a row, up to a cap, and is jittered by half.
func backOff(failures int) time.Duration {
	full := min(firstBackOff<<min(failures-1, 16), maxBackOff)
	return full/2 + rand.N(full/2)
}

// supervisor restarts a host's actor after every panic. The library's own strategies stop an
// actor for good, or back off without a cap.
type supervisor struct{}

// HandleFailure restarts only the actor that failed; its mailbox waits meanwhile.
func (*supervisor) HandleFailure(
	_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, statistics *actor.RestartStatistics, _, _ any,
) {
	if statistics.NumberOfFailures(panicMemory) == 0 {
		statistics.Reset()
	}
	// The statistics keep every failure, so they are not fed once the cap is reached.
	failures := statistics.FailureCount() + 1
	if firstBackOff<<statistics.FailureCount() < 2*maxBackOff {
		statistics.Fail()
	}
	time.AfterFunc(backOff(failures), func() { parent.RestartChildren(child) })
}
