package admission

import "testing"

func TestTheLimitOnTerminalsFollowsTheConnections(t *testing.T) {
	for connections, want := range map[int]int{0: 256, 100_000: 256, 24_000: 256, 12_000: 128, 80: 4} {
		if got := NewLimits(connections, nil).maxTerminals; got != want {
			t.Errorf("%d connections allow %d terminals, want %d", connections, got, want)
		}
	}
}
