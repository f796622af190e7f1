package actors

import "runtime"

// turnStack is about what a turn with a commit needs.
const turnStack = 24 << 10

// dispatcher runs a mailbox on a goroutine of its own, as the library's does.
type dispatcher struct{}

func (dispatcher) Throughput() int { return 300 }

func (dispatcher) Schedule(run func()) {
	go func() {
		growStack()
		run()
	}()
}

// growStack has the runtime move the stack once, while it is shallow, and not several times in mid-turn.
//
//go:noinline
func growStack() {
	var room [turnStack]byte
	runtime.KeepAlive(&room)
}
