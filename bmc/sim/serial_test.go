package sim

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestKernelPanic(t *testing.T) {
	for name, tt := range map[string]struct {
		script Script
		faults []Fault
		stage  Stage
	}{
		"script that hangs":   {Script{Mode: Panic}, nil, StageHalted},
		"script that reboots": {Script{Mode: Panic, RebootsOnPanic: true}, nil, StageRunning},
		"fault that hangs":    {Script{}, []Fault{KernelPanics}, StageHalted},
		"fault that reboots":  {Script{}, []Fault{KernelPanicsAndReboots}, StageRunning},
	} {
		onRig(t, name, Config{OS: "old", Faults: tt.faults}, func(b *rig) {
			b.serve(tt.script)
			b.netBoot()
			panics := 0
			for _, line := range b.Console() {
				if line.Text == PanicLine {
					panics++
				}
			}
			expect(b, "panics", panics, 1)
			expect(b, "stage", b.Status().Stage, tt.stage)
			expect(b, "disk", b.Disk().OS, "old")
		})
	}
}

func TestASilentPortStopsTicking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ticker := newPumpTicker()
		for range 2 {
			ticker.wake()
			ticks := 0
			for end := time.After(time.Hour); end != nil; {
				select {
				case <-ticker.C():
					ticks++
				case <-end:
					end = nil
				}
			}
			if ticks != 9 {
				t.Errorf("%d ticks in the hour after a wake, want 9", ticks)
			}
		}
	})
}
