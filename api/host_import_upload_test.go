package api

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/inventory"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// startImport announces a dry run of the largest file, and sends only its start.
func (n *node) startImport(contentType, start string) net.Conn {
	n.t.Helper()
	conn := must(net.Dial("tcp", strings.TrimPrefix(n.url, "http://")))(n.t)
	n.t.Cleanup(func() { _ = conn.Close() })
	check(n.t, conn.SetDeadline(time.Now().Add(patience)))
	must(fmt.Fprintf(conn, "POST %s/hosts/import?dryRun=true HTTP/1.1\r\nHost: reeve\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		wire.BasePath, adminToken, contentType, inventory.MaxBytes, start))(n.t)
	return conn
}

func readProblem(t *testing.T, conn net.Conn) (problem wire.Problem) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	check(t, json.Unmarshal(must(io.ReadAll(response.Body))(t), &problem))
	return problem
}

// comments is more than a small import, with no host in it.
var comments = strings.Repeat("#"+strings.Repeat(" ", 1023)+"\n", (smallImportBytes+(1<<20))>>10)

func TestABadInventoryIsRefusedBeforeItHasArrived(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	for want, c := range map[string]struct {
		contentType, start string
		code               wire.Code
	}{
		"line 1: the host is past the limit": {jsonType, `[{"dpus":[` + strings.Repeat("{},", 100_000), wire.CodeTooLarge},
		`line 1: "rack": is not a column`:    {"text/csv", "name,mac,rack\n" + comments, wire.CodeInvalid},
		"the search for errors ended at line 10002": {
			"text/csv", "name,mac\n" + strings.Repeat("a,nonsense\n", 20_000), wire.CodeInvalid,
		},
	} {
		if got := readProblem(t, s.startImport(c.contentType, c.start)); got.Code != c.code ||
			!strings.Contains(got.Detail, want) {
			t.Errorf("got %s, %q; want %q", got.Code, got.Detail, want)
		}
	}
}

func TestASlowLargeImportHoldsUpNeitherSmallNorBadOnes(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	// This is more than the kernel's buffers hold, so the node has read enough of it to take the large slot.
	s.startImport("text/csv", "name,mac\n"+strings.Repeat(comments, 6))
	small := client.Import{File: []byte("name,mac,bmc_address\na,02:00:00:00:00:01,127.0.0.1:1"), DryRun: true}
	if got := must(s.admin.ImportHosts(ctx, small))(t); got.Created != 1 {
		t.Errorf("the small file got %+v", got)
	}
	for _, rest := range []string{comments, strings.Repeat("b\n", smallImportHosts)} {
		bad := client.Import{File: []byte("name,mac\n" + rest[:len(rest)/2] + "a,nonsense\n" + rest[len(rest)/2:])}
		got := refused(s.admin.ImportHosts(ctx, bad))(t, wire.CodeInvalid)
		if got.Errors[0].Field != "mac" || !strings.HasSuffix(got.Detail, "another inventory is being imported") {
			t.Errorf("the bad file got %q", got.Detail)
		}
	}
}

func TestARowThatAKnownHostCompletesIsNotRefusedEarly(t *testing.T) {
	address := spec.EndpointFields{Address: spec.Some("127.0.0.1:1")}
	for name, fields := range map[string]spec.HostFields{
		"nothing":            {},
		"DPUs without names": {DPUs: spec.Some([]spec.DPUFields{{Name: "dpu1"}, {}, {Name: "x"}, {}})},
		"one address":        {BMC: address, DPUs: spec.Some([]spec.DPUFields{{BMC: address}, {BMC: address}})},
		"eight named DPUs": {KeepOtherDPUs: true, DPUs: spec.Some(each(strings.Fields("a b c d e f g h"),
			func(name string) spec.DPUFields { return spec.DPUFields{Name: name} }))},
	} {
		if refusals := rowRefusals(persistence.ImportRow{Name: "a", Fields: fields}); len(refusals) > 0 {
			t.Errorf("%s: %v", name, refusals)
		}
	}
}

func TestTheListOfChangesIsBounded(t *testing.T) {
	before, after := lifecycle.Host{Name: "a", Spec: &spec.Host{}}, lifecycle.Host{Spec: &spec.Host{Labels: spec.Labels{}}}
	for i := range spec.MaxLabels {
		after.Spec.Labels[fmt.Sprint(i)] = strings.Repeat("<", spec.MaxLabelValueLength)
	}
	report, imported := &importReport{}, &persistence.Imported{Updated: make([]persistence.HostChange, 100)}
	for range imported.Updated {
		report.AddUpdate(&before, &after)
	}
	shown := report.show(imported, false)
	size := len(must(json.Marshal(shown.Changes))(t))
	if size > maxChangeBytes || size < maxChangeBytes/2 || shown.Updated != 100 {
		t.Errorf("%d of %d changes take %d bytes", len(shown.Changes), shown.Updated, size)
	}
}
