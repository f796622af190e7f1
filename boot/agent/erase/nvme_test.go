package erase

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// The commands are as libnvme encodes them.
func TestNVMe(t *testing.T) {
	const crypto, block, exit = "84 0 c", "84 0 a", "84 0 1"
	sanitized := outcome{method: protocol.NVMeSanitize}
	formatted := outcome{method: protocol.NVMeFormat, note: "no crypto or block sanitize"}
	for name, c := range map[string]struct {
		drive fakeNVMe
		// formats has FLBAS and DPS of the second namespace.
		formats [2]byte
		sent    []string
		want    outcome
	}{
		"one sanitize for both namespaces": {drive: fakeNVMe{oacs: 2, sanicap: 3}, sent: []string{crypto}, want: sanitized},
		"only block sanitize":              {drive: fakeNVMe{sanicap: 2}, sent: []string{block}, want: sanitized},
		"a sanitize from before a power cut": {
			drive: fakeNVMe{sanicap: 1, status: 2}, sent: []string{crypto}, want: sanitized,
		},
		"a tenant's failed sanitize": {
			drive: fakeNVMe{sanicap: 1, status: 3, restricted: true}, sent: []string{exit, "84 0 4", crypto}, want: sanitized,
		},
		"a sanitize fails": {
			drive: fakeNVMe{sanicap: 3, failsNext: 1}, sent: []string{crypto, exit, block},
			want: outcome{method: protocol.NVMeSanitize, note: "NVMe crypto sanitize failed: "},
		},
		"a sanitize erases nothing": {
			drive: fakeNVMe{oacs: 2, sanicap: 1, fna: 4, pretends: true}, sent: []string{crypto, "80 1 400", "80 2 400"},
			want: outcome{method: protocol.NVMeFormat, note: "failed its check: 256 of 256 marks were not erased"},
		},
		"a sanitize hangs": {
			drive: fakeNVMe{oacs: 2, sanicap: 1, hangs: true}, sent: []string{crypto},
			want: outcome{note: "no progress", error: "no progress"},
		},
		"a format keeps format 19, its metadata and its protection": {
			drive: fakeNVMe{oacs: 2}, formats: [2]byte{0x33, 0x09}, sent: []string{"80 1 200", "80 2 1333"}, want: formatted,
		},
		"a format of all namespaces":  {drive: fakeNVMe{oacs: 2, fna: 5}, sent: []string{"80 ffffffff 400"}, want: formatted},
		"which must name one of them": {drive: fakeNVMe{oacs: 2, fna: 9}, sent: []string{"80 1 200"}, want: formatted},
		"which would change one": {
			drive: fakeNVMe{oacs: 2, fna: 1}, formats: [2]byte{1},
			want: outcome{method: protocol.Overwrite, note: "different ones"},
		},
		"no erase command": {want: outcome{method: protocol.Overwrite, note: "no format command"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				drive := &c.drive
				drive.ends = time.Now().Add(fakeSanitizeTime)
				targets := drive.attach(2)
				drive.namespaces[1].flbas, drive.namespaces[1].dps = c.formats[0], c.formats[1]
				percents := run(t.Context(), targets)
				if !slices.Equal(drive.sent, c.sent) {
					t.Errorf("the drive was sent %q, want %q", drive.sent, c.sent)
				}
				for i, target := range targets {
					c.want.check(t, target.erasure, drive.namespaces[i].hasTenantData())
				}
				if c.want == sanitized && len(percents) < 40 {
					t.Errorf("the percents %v do not follow the drive's log", percents)
				}
			})
		})
	}
}

func TestNothingFollowsASanitizeOnceTheContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drive := &fakeNVMe{oacs: 2, sanicap: 3}
		targets := drive.attach(1)
		ctx, cancel := context.WithTimeout(t.Context(), fakeSanitizeTime/2)
		defer cancel()
		run(ctx, targets)
		outcome{note: "deadline", error: "deadline"}.check(t, targets[0].erasure, true)
		if len(drive.sent) != 1 || time.Now().After(drive.ends) {
			t.Errorf("the drive was sent %q, or was waited for", drive.sent)
		}
	})
}
