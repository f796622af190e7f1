package console

import (
	"context"
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestAChangeOfScopeSavesOnlyWhatWasRecorded(t *testing.T) {
	// The port opens no session, and the saver only queues.
	ended, end := context.WithCancel(t.Context())
	end()
	ports := NewPorts(Options{})
	ports.saver.running = true
	port := ports.New(ended, "n1")

	port.Follow(lifecycle.ConsolePlan{Record: true, Scope: firstAttempt})
	if waiting := ports.saver.waiting(); waiting != 0 {
		t.Fatalf("%d ports wait to be saved before anything was printed", waiting)
	}
	port.deliver([]byte("login: "))
	ports.saver.next().takePages()
	port.Follow(lifecycle.ConsolePlan{})
	if waiting := ports.saver.waiting(); waiting != 1 {
		t.Fatalf("%d ports wait to be saved after a page has ended, want 1", waiting)
	}
}
