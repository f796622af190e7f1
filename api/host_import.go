package api

import (
	"context"
	"mime"
	"net/http"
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

const importTimeout = 10 * time.Minute

// importService registers inventories.
type importService struct {
	*service
	slots *importSlots
}

func (s *importService) addRoutes(rt *router) {
	handle(rt, route{
		id: "importHosts", method: http.MethodPost, path: "/hosts/import",
		permission: auth.ChangeHosts, takesKey: true,
		timeout: importTimeout, ownBodyLimit: inventory.MaxBytes,
		summary:     "Register an inventory",
		description: "All or nothing. A refusal lists errors with their lines, and a repeat changes nothing.",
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
	format, encoding, err := inventoryType(c.request.Header.Get("Content-Type"))
	if err != nil {
		return wire.Imported{}, problem.Invalid("Content-Type", err.Error())
	}
	u, err := s.slots.startUpload(ctx, c, format, encoding)
	if err != nil {
		return wire.Imported{}, err
	}
	defer u.end()
	if err := u.receive(); err != nil {
		return wire.Imported{}, err
	}
	return onceAnswered(ctx, s.service, c, func() (wire.Imported, error) {
		report := &importReport{}
		plan := persistence.Import{
			Caller: s.storeCaller(c), Stream: u.rows, Known: persistence.KnownKept, Available: in.Available,
			// Nothing is stored of a file with errors, but the rest of it is still checked.
			DryRun: in.DryRun || u.reader.Refused(), SearchedRows: inventory.SearchedHosts, Report: report,
		}
		if in.Update {
			plan.Known = persistence.KnownUpdated
		}
		imported, err := s.store.Import(ctx, plan)
		switch {
		case err != nil:
			return wire.Imported{}, err
		case imported.RowErrorCount > 0:
			return wire.Imported{}, u.refusal(&imported)
		case u.reader.Refused():
			return wire.Imported{}, u.refusal(&u.rowErrors)
		}
		s.fleet.TakeUp(ctx, imported.Stored)
		return report.show(&imported, in.DryRun), nil
	})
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

func importRow(row inventory.Row) persistence.ImportRow {
	fields := hostFields(&row.Host.HostFields)
	if row.Partial() {
		fields.LabelEdit.Set, fields.Labels, fields.KeepOtherDPUs = fields.Labels.Value, spec.Optional[spec.Labels]{}, true
	}
	return persistence.ImportRow{Name: row.Host.Name, Fields: fields, Line: row.Line, Size: row.Size()}
}
