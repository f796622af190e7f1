package client

import (
	"context"
	"slices"

	"example.com/reeve/api/wire"
)

// AuditFilter picks entries of the audit trail. Its zero value picks all.
type AuditFilter struct {
	By, Subject string
	Period
	// Last, unless it is zero, keeps only so many of the newest.
	Last int
}

// Audit gives entries oldest first. The list's Next is not empty if Last has left older ones out.
func (c *Client) Audit(ctx context.Context, filter AuditFilter) (wire.List[wire.AuditEntry], error) {
	query := parameters(map[string]string{"by": filter.By, "subject": filter.Subject, "order": "newest"}, nil)
	filter.addTo(query)
	entries, err := list[wire.AuditEntry](ctx, c, "/audit", query, filter.Last)
	slices.Reverse(entries.Items)
	return entries, err
}
