// Package housekeeping does the API's periodic work: it prunes what is past its retention, measures what tenants store,
// forgets idle tokens, and logs warnings.
package housekeeping

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/warnings"
	"example.com/reeve/persistence"
)

// stepTimeout bounds each piece of work. What is left of it is done the next time.
const stepTimeout = 30 * time.Second

// Housekeeper is that of one node.
type Housekeeper struct {
	Store    *persistence.Store
	Tokens   *auth.Authenticator
	Warnings *warnings.Checker
	// Leads says whether this node does the work that only one should.
	Leads func() bool
	// Warn takes errors that are likely to repeat.
	Warn   func(string, error)
	Logger *slog.Logger
	// These two are zero for what is kept for good.
	EventRetention, AuditRetention time.Duration
	KeyRetention                   time.Duration
}

// Run returns when the context ends.
func (h *Housekeeper) Run(ctx context.Context) {
	const often, seldom = 100 * time.Millisecond, time.Minute
	interval := seldom
	for _, retention := range []time.Duration{h.EventRetention, h.AuditRetention} {
		if retention > 0 {
			interval = min(max(retention/2, often), interval)
		}
	}
	pruning, checking := time.NewTicker(interval), time.NewTicker(seldom)
	defer pruning.Stop()
	defer checking.Stop()
	h.measureStorage(ctx)
	active := h.logWarnings(ctx, nil)
	for {
		select {
		case <-ctx.Done():
			return
		case <-checking.C:
			h.Tokens.ForgetIdleTokens()
			h.measureStorage(ctx)
			active = h.logWarnings(ctx, active)
		case <-pruning.C:
			if h.Leads() {
				h.Prune(ctx)
			}
		}
	}
}

// Prune removes what is past its retention.
func (h *Housekeeper) Prune(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := h.Store.PruneIdempotencyRecords(ctx, h.KeyRetention)
	if err == nil && h.EventRetention > 0 {
		err = errors.Join(h.Store.Events.Prune(ctx, h.EventRetention), h.Store.PruneConsolePages(ctx, h.EventRetention))
	}
	if err == nil && h.AuditRetention > 0 {
		err = h.Store.Audit.Prune(ctx, h.AuditRetention)
	}
	if err != nil {
		h.Warn("pruning goes on later", err)
	}
}

// measureStorage first frees what tenants need no more.
func (h *Housekeeper) measureStorage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var err error
	if h.Leads() {
		err = errors.Join(h.Store.TrimIdempotencyRecords(ctx), h.Store.PrunePayloads(ctx))
	}
	if err = errors.Join(err, h.Store.MeasureStorage(ctx)); err != nil {
		h.Warn("could not bring tenants' use of storage up to date", err)
	}
}

// logWarnings logs the warnings that are new since before, and gives the codes of all that are active.
func (h *Housekeeper) logWarnings(ctx context.Context, before map[string]bool) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	found, err := h.Warnings.Check(ctx)
	if err != nil {
		h.Warn("could not look for site warnings", err)
		return before
	}
	active := map[string]bool{}
	for _, warning := range found {
		if active[warning.Code] = true; !before[warning.Code] {
			h.Logger.Warn(warning.Message, "warning", warning.Code)
		}
	}
	return active
}
