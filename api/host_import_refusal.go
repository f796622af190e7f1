package api

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/inventory"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// rowRefusals finds what is wrong with a row whether its host is new or known. It tries the row on a host that
// has everything that a row may leave out.
func rowRefusals(row persistence.ImportRow) []*spec.RequestError {
	placeholder := spec.Host{BMC: placeholderBMC(0)}
	if row.Fields.BMC.BootMode.Value != "" {
		placeholder.BMC.Address = "ipmi://" + placeholder.BMC.Address
	}
	addDPU := func(name string) {
		placeholder.DPUs = append(placeholder.DPUs, spec.DPU{Name: name, BMC: placeholderBMC(len(placeholder.DPUs) + 1)})
	}
	dpus := row.Fields.DPUs.Value
	for i, dpu := range dpus[:min(len(dpus), spec.MaxDPUs)] {
		addDPU(dpu.Name)
		// A DPU without a name gets one of these.
		addDPU("dpu" + strconv.Itoa(i))
	}
	row.Fields.KeepOtherDPUs = false
	_, refusals := placeholder.With(row.Fields)
	if err := spec.CheckHostName(row.Name); err != nil {
		return slices.Insert(refusals, 0, err)
	}
	return refusals
}

// placeholderBMC is the same system as no other, whichever of its address and system id a row replaces.
func placeholderBMC(n int) spec.Endpoint {
	name := "placeholder-" + strconv.Itoa(n) + ".invalid"
	return spec.Endpoint{Address: name, SystemID: name}
}

// refusal lists the faults of the file, and the errors that have been found in its rows.
func (u *upload) refusal(rows *persistence.Imported) *problem.Error {
	faults := &u.reader.Faults
	fields := each(faults.Problems, func(p inventory.Problem) wire.FieldError {
		return wire.FieldError{Line: p.Line, Field: p.Column, Message: p.Message}
	})
	for _, refusal := range rows.RowErrors {
		fields = append(fields, wire.FieldError{Line: refusal.Line, Host: refusal.Host,
			Field: u.reader.Format.Column(refusal.Field, refusal.DPUs), Message: refusal.Message})
	}
	slices.SortStableFunc(fields, func(a, b wire.FieldError) int { return cmp.Compare(a.Line, b.Line) })
	refusal := problem.ForFields(wire.CodeInvalid, fields[:min(len(fields), persistence.MaxRowErrors)],
		faults.Count+rows.RowErrorCount)
	if line := cmp.Or(faults.UncheckedFrom, rows.UncheckedFrom); line > 0 {
		refusal.Detail += fmt.Sprintf("; %s at line %d", inventory.SearchEnded, line)
	}
	return refusal
}

// refuseEarly answers while the body is still arriving, and then reads on for a client that looks for an answer only
// once it has sent everything. The answer has its length, so it is complete at once, and nothing can be added to it.
func (c *call) refuseEarly(refusal *problem.Error) {
	const sendingTime = 5 * time.Second
	var body bytes.Buffer
	_ = writeJSON(&body, refusal) // It holds only strings and numbers.
	header := c.response.Header()
	header.Set("Content-Type", problem.ContentType)
	header.Set("Content-Length", strconv.Itoa(body.Len()))
	header.Set("Connection", "close")
	c.response.WriteHeader(refusal.Status)
	// These fail only if the caller has left.
	_, _ = body.WriteTo(c.response)
	_ = http.NewResponseController(c.response).Flush()
	if c.Release(); c.readWithin(sendingTime) {
		_, _ = io.Copy(io.Discard, c.request.Body)
	}
}
