package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/audit"
)

func (s *service) addAuditRoute(rt *router) {
	handleList[wire.AuditEntry](rt, route{
		id: "listAudit", method: http.MethodGet, path: "/audit",
		permission: auth.ReadAudit, heavy: always,
		summary:     "List the changes that callers have made",
		description: "Each was committed with its change, and is kept for audit_retention.",
	}, s.listAudit)
}

type auditListing struct {
	By      string `query:"by" doc:"Only this caller's. A tenant includes its named tokens." example:"tenant:blue"`
	Subject string `query:"subject" doc:"Only those with this as their subject, or related to it." example:"host:r1-n1"`
	Period
	HistoryPaging
}

func (s *service) listAudit(ctx context.Context, c *call, in *auditListing) (*huma.StreamResponse, error) {
	filter, err := in.filter()
	if err != nil {
		return nil, err
	}
	return writePage(ctx, s, c, in.Paging, listing[wire.AuditEntry]{
		name: "audit-" + in.Order, key: auditKey,
		read: func(page persistence.Page, _ int64) (shown []wire.AuditEntry, next string, err error) {
			span := audit.Range{Limit: page.Limit + 1, NewestFirst: in.Order == "newest"}
			if span.Past, err = readAuditKey(page.After); err != nil {
				return nil, "", err
			}
			records, err := s.store.Audit.List(ctx, filter, span)
			if shown = each(records, showAuditEntry); len(shown) > page.Limit {
				shown, next = shown[:page.Limit], auditKey(&shown[page.Limit-1])
			}
			return shown, next, err
		}})
}

// filter refuses what could match nothing, since an empty list would say that nobody has made a change.
func (in *auditListing) filter() (filter audit.Filter, err error) {
	if filter.From, filter.To, err = in.parse(); err != nil {
		return filter, err
	}
	if in.By != "" && !isKindAndName(in.By, "operator", audit.Tenant) {
		return filter, problem.Invalid("by",
			spec.Quoted(in.By)+" is none of operator:TOKEN, tenant:NAME and tenant:NAME/TOKEN")
	}
	filter.By, filter.Subject = in.By, audit.Subject(in.Subject)
	if in.Subject != "" && filter.Subject != audit.Site && !isKindAndName(in.Subject, audit.Kinds()...) {
		kinds := each(audit.Kinds(), func(kind audit.Kind) string { return string(kind) })
		return filter, problem.Invalid("subject", spec.Quoted(in.Subject)+" is neither site nor a kind and a name, "+
			"such as host:r1-n1; the kinds are "+strings.Join(kinds, ", "))
	}
	return filter, nil
}

// isKindAndName also takes a name within a tenant.
func isKindAndName(text string, kinds ...audit.Kind) bool {
	kind, name, _ := strings.Cut(text, ":")
	return slices.Contains(kinds, audit.Kind(kind)) && !slices.ContainsFunc(strings.SplitN(name, "/", 2),
		func(part string) bool { return spec.CheckHostName(part) != nil })
}

const auditKeyFormat = "%d/%d"

func auditKey(entry *wire.AuditEntry) string {
	return fmt.Sprintf(auditKeyFormat, entry.At.UnixMicro(), entry.ID)
}

func readAuditKey(key string) (*audit.Position, error) {
	if key == "" {
		return nil, nil
	}
	var microseconds, id int64
	if _, err := fmt.Sscanf(key, auditKeyFormat, &microseconds, &id); err != nil || microseconds < 0 {
		return nil, badCursor()
	}
	return &audit.Position{At: time.UnixMicro(microseconds), ID: id}, nil
}

func showAuditEntry(r audit.Record) wire.AuditEntry {
	return wire.AuditEntry{
		ID: r.ID, At: r.At.UTC(), By: r.By, Address: r.Address, ForwardedFor: r.ForwardedFor, Action: r.Action,
		Subject: string(r.Subject), Related: string(r.Related), Omitted: r.Omitted,
		Changes: each(r.Changes, func(change audit.Change) wire.AuditChange { return wire.AuditChange(change) }),
	}
}
