package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/inventory"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

const (
	importTimeout = 10 * time.Minute
	// maxImportErrors is how many of an inventory's errors are listed. The detail counts all.
	maxImportErrors = 1000
)

// importService registers inventories.
type importService struct {
	*service
	// importing lets one inventory at a time into memory.
	importing chan struct{}
}

func (s *importService) addRoutes(rt *router) {
	handle(rt, route{
		id: "importHosts", method: http.MethodPost, path: "/hosts/import",
		permission: auth.ChangeHosts, takesKey: true,
		timeout: importTimeout, ownBodyLimit: inventory.MaxBytes,
		summary:     "Register an inventory",
		description: "All or nothing. A refusal lists every error with its line, and a repeat changes nothing.",
	}, s.importHosts)
	// Only now, or huma would read and parse the body itself.
	rt.huma.OpenAPI().Paths[wire.BasePath+"/hosts/import"].Post.RequestBody = &huma.RequestBody{
		Description: "UTF-8, unless a byte order mark says UTF-16 or Content-Type names another encoding, " +
			"as in `text/csv; charset=windows-1250`. Bytes that do not fit are refused with their line.",
		Required: true, Content: map[string]*huma.MediaType{
			jsonType: {Schema: schemaOf[wire.Inventory](rt)},
			"text/csv": {Schema: &huma.Schema{Type: huma.TypeString},
				Example: "name,mac,bmc_address,bmc_username,bmc_password\nr1-n1,02:00:00:00:00:01,192.0.2.10,admin,secret\n"},
		},
	}
}

type importOptions struct {
	DryRun    bool `query:"dryRun" doc:"Says what would happen, and stores nothing."`
	Update    bool `query:"update" doc:"Changes known hosts. Without it, a known host that differs from its row is an error."`
	Available bool `query:"available" doc:"Keeps new hosts out of maintenance even if they are On, unless their row says otherwise."`
}

func (s *importService) importHosts(ctx context.Context, c *call, in *importOptions) (wire.Imported, error) {
	select {
	case s.importing <- struct{}{}:
		defer func() { <-s.importing }()
	case <-ctx.Done():
		return wire.Imported{}, ctx.Err()
	}
	rows, fileErrors, err := s.readInventory(c)
	if err != nil {
		return wire.Imported{}, err
	}
	// Nothing is stored of a file with errors, but the rest of it is still checked.
	plan := persistence.Import{
		Known: persistence.KnownKept, Available: in.Available, DryRun: in.DryRun || fileErrors.Count > 0,
		Answer: func(imported *persistence.Imported) any { return showImported(imported, false) },
	}
	if in.Update {
		plan.Known = persistence.KnownUpdated
	}
	return onceAnswered(ctx, s.service, c, func() (wire.Imported, error) {
		plan.Caller, plan.Rows = s.storeCaller(c), each(rows, importRow)
		imported, err := s.store.Import(ctx, plan)
		if err != nil {
			return wire.Imported{}, err
		}
		if fileErrors.Count > 0 || len(imported.RowErrors) > 0 {
			return wire.Imported{}, importProblem(rows, fileErrors, imported.RowErrors)
		}
		s.fleet.TakeUp(ctx, imported.Stored)
		return showImported(&imported, in.DryRun), nil
	})
}

func (s *importService) readInventory(c *call) ([]inventory.Row, *inventory.Error, error) {
	format, encoding, err := inventoryType(c.request.Header.Get("Content-Type"))
	if err != nil {
		return nil, nil, problem.Invalid("Content-Type", err.Error())
	}
	digest := sha256.New()
	if encoding != textfile.UTF8 {
		// The same bytes in another encoding are another request. A UTF-8 file keeps the fingerprint that 0.1.0 stored.
		digest.Write([]byte(encoding))
	}
	rows, err := inventory.Read(io.TeeReader(noStallBody{c}, digest), format, encoding)
	fileErrors, ofTheFile := errors.AsType[*inventory.Error](err)
	switch {
	case err == nil:
		fileErrors = &inventory.Error{}
	case !ofTheFile:
		return nil, nil, unreadBody(err)
	case fileErrors.TooLarge:
		return nil, nil, problem.New(wire.CodeTooLarge, fileErrors.Error())
	}
	return rows, fileErrors, c.fingerprint(digest.Sum(nil))
}

// inventoryType takes every type but JSON for CSV, because curl calls whatever it posts a form.
func inventoryType(contentType string) (inventory.Format, textfile.Encoding, error) {
	format := inventory.CSV
	if strings.Contains(strings.ToLower(contentType), "json") {
		format = inventory.JSON
	}
	// A header that does not parse names no encoding.
	_, parameters, _ := mime.ParseMediaType(contentType)
	encoding, err := textfile.ParseEncoding(parameters["charset"])
	return format, encoding, err
}

// noStallBody may be as long as it likes, but may not stall: other imports wait for it.
type noStallBody struct{ call *call }

func (b noStallBody) Read(p []byte) (int, error) {
	b.call.readWithin(requestTimeout)
	n, err := b.call.request.Body.Read(p)
	if errors.Is(err, io.EOF) {
		// From here on, a read that times out would cancel the request.
		b.call.readWithin(importTimeout)
	}
	return n, err
}

func importRow(row inventory.Row) persistence.ImportRow {
	fields := hostFields(&row.Host.HostFields)
	if row.Partial() {
		fields.LabelEdit.Set, fields.Labels, fields.KeepOtherDPUs = fields.Labels.Value, spec.Optional[spec.Labels]{}, true
	}
	return persistence.ImportRow{Name: row.Host.Name, Fields: fields}
}

func importProblem(rows []inventory.Row, fileErrors *inventory.Error, refusals []persistence.RowError) *problem.Error {
	fields := each(fileErrors.Problems, func(p inventory.Problem) wire.FieldError {
		return wire.FieldError{Line: p.Line, Field: p.Column, Message: p.Message}
	})
	for _, refusal := range refusals[:min(len(refusals), maxImportErrors)] {
		row := rows[refusal.Row]
		fields = append(fields, wire.FieldError{Line: row.Line, Host: spec.Printable(row.Host.Name, spec.MaxHostNameLength),
			Field: row.Column(refusal.Field, refusal.DPUs), Message: refusal.Message})
	}
	slices.SortStableFunc(fields, func(a, b wire.FieldError) int { return cmp.Compare(a.Line, b.Line) })
	return problem.ForFields(wire.CodeInvalid, fields[:min(len(fields), maxImportErrors)], fileErrors.Count+len(refusals))
}
