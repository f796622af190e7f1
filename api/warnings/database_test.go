package warnings

import (
	"strings"
	"testing"

	"example.com/reeve/persistence"
	"example.com/reeve/persistence/private"
)

func TestTheWarningsOfADiskAndOfAServersSettings(t *testing.T) {
	low := &private.Disk{Size: 20 << 30, Available: 1 << 30}
	for _, c := range []struct {
		health     persistence.DatabaseHealth
		code, text string
	}{
		{persistence.DatabaseHealth{Disk: low}, "database-disk-low", "1024 of 20480 MiB free"},
		{persistence.DatabaseHealth{Disk: low, DiskFull: true}, "database-disk-full", "1024 of 20480 MiB free"},
		{persistence.DatabaseHealth{DiskFull: true}, "database-disk-full", "is full. "},
		{persistence.DatabaseHealth{SafeguardsOff: []string{"fsync"}}, "database-not-durable", "with fsync off"},
	} {
		got := databaseWarnings(c.health)
		if len(got) != 1 || got[0].Code != c.code || !strings.Contains(got[0].Message, c.text) {
			t.Errorf("got %v, want %s with %q", got, c.code, c.text)
		}
	}
}
