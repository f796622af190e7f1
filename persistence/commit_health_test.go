package persistence

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
)

func kindsOf(failures []CommitFailure) []CommitKind {
	return postgres.Column(failures, func(f CommitFailure) CommitKind { return f.Kind })
}

func TestWhichFailuresStand(t *testing.T) {
	undone := func(code string) error { return &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: code} }
	full := undone(postgres.DiskFull)
	for _, c := range []struct {
		name string
		play func(*commitHealth)
		want []CommitKind
	}{
		{"one kind's success does not hide another's failure", func(h *commitHealth) {
			h.reserved(full)
			h.committed(1)
			h.renewed(nil)
		}, []CommitKind{CommitReservation}},
		{"each kind ends with its own success", func(h *commitHealth) {
			h.failed("h0", full)
			h.reserved(full)
			h.committed(1)
			h.reserved(nil)
		}, nil},
		{"refusals, races and callers that left are no failures", func(h *commitHealth) {
			for _, code := range []string{"23505", "40P01", "22021", "54000", postgres.StaleWrite} {
				h.reserved(undone(code))
			}
			h.reserved(actors.ErrRepeated)
			h.reserved(fmt.Errorf("timeout: %w", context.Canceled))
			h.renewed(context.Canceled)
		}, nil},
		{"an outage fails every kind", func(h *commitHealth) {
			h.failed("h0", io.ErrUnexpectedEOF)
			h.reserved(io.ErrUnexpectedEOF)
			h.renewed(context.DeadlineExceeded)
		}, commitKinds},
		{"the end of an outage ends all", func(h *commitHealth) {
			h.reserved(context.DeadlineExceeded)
			h.renewed(context.DeadlineExceeded)
			h.renewed(nil)
		}, nil},
		{"a renewal ends a lost connection, but not a timeout", func(h *commitHealth) {
			h.failed("h0", io.ErrUnexpectedEOF)
			h.reserved(context.DeadlineExceeded)
			h.renewed(nil)
		}, []CommitKind{CommitReservation}},
		{"a failure that nothing follows ends by itself", func(h *commitHealth) {
			h.failed("h0", full)
			time.Sleep(time.Second)
			h.reserved(full)
			time.Sleep(failureLifetime - time.Second)
		}, []CommitKind{CommitReservation}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newCommitHealth(Options{Logger: slog.New(slog.DiscardHandler)})
			c.play(h)
			if got := kindsOf(h.current()); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", c.name, got, c.want)
			}
		})
	}
}
