package erase

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// hdparm sends the same bytes, except that it asks for the registers after ERASE PREPARE.
func TestATA(t *testing.T) {
	const (
		set      = "850a060000000100000000000040f100 0000726565766500"
		unlock   = "850a060000000100000000000040f200 0000726565766500"
		prepare  = "8506000000000000000000000040f300 "
		erase    = "850a060000000100000000000040f400 0000726565766500"
		enhanced = "850a060000000100000000000040f400 0200726565766500"
		disable  = "850a060000000100000000000040f600 0000726565766500"
	)
	erased := outcome{method: protocol.ATASecureErase}
	for name, c := range map[string]struct {
		drive fakeATA
		sent  []string
		want  outcome
	}{
		"normal":   {fakeATA{}, []string{set, prepare, erase}, erased},
		"enhanced": {fakeATA{enhanced: true}, []string{set, prepare, enhanced}, erased},
		"frozen":   {fakeATA{frozen: true}, nil, outcome{method: protocol.Overwrite, note: "frozen"}},
		"locked by an erase that was cut": {
			fakeATA{password: "reeve", locked: true}, []string{unlock, disable, set, prepare, erase}, erased,
		},
		"locked by a tenant": {
			fakeATA{password: "mine", locked: true}, []string{unlock, disable}, outcome{error: "has an ATA password"},
		},
		"to be locked later": {fakeATA{password: "mine"}, []string{disable}, outcome{error: "has an ATA password"}},
		"the erase fails": {
			fakeATA{failsErase: true}, []string{set, prepare, erase, disable},
			outcome{method: protocol.Overwrite, note: "ATA secure erase failed: refused"},
		},
		"the erase misses half": {
			fakeATA{erasesHalf: true}, []string{set, prepare, erase},
			outcome{method: protocol.Overwrite, note: "128 of 256 marks"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				drive := &c.drive
				targets := drive.attach()
				run(t.Context(), targets)
				if !slices.Equal(drive.sent, c.sent) || drive.password == "reeve" {
					t.Errorf("the drive was sent %q, want %q; its password is %q", drive.sent, c.sent, drive.password)
				}
				c.want.check(t, targets[0].erasure, drive.hasTenantData())
			})
		})
	}
}

// Reeve's default deadline needs a higher percent in every hour.
func TestThePercentRisesHourlyThroughTheEraseOfALargeDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		last := time.Now()
		rose := func(int) {
			if stood := time.Since(last); stood > 50*time.Minute {
				t.Errorf("the percent stood still for %v", stood)
			}
			last = time.Now()
		}
		p := &progress{report: rose}
		err := withEstimatedProgress(48*time.Hour, p.newMeter().firmware, func() error {
			time.Sleep(58 * time.Hour)
			return errRefused
		})
		rose(0)
		if !errors.Is(err, errRefused) || p.percent > 80 {
			t.Errorf("got %v at %d%%", err, p.percent)
		}
	})
}

func TestAnATAEraseOutlastsItsContextAndLeavesNoPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drive := &fakeATA{}
		targets := drive.attach()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		run(ctx, targets)
		outcome{method: protocol.ATASecureErase}.check(t, targets[0].erasure, drive.hasTenantData())
		if drive.password != "" {
			t.Errorf("the password is %q", drive.password)
		}
	})
}

func TestEraseTime(t *testing.T) {
	for word, minutes := range map[uint16]float64{0: 0, 30: 60, 0xff: 0, 0x8200: 1024, 0xffff: 0} {
		if got := eraseTime(word); got.Minutes() != minutes {
			t.Errorf("%#x gives %v, want %v minutes", word, got, minutes)
		}
	}
}
