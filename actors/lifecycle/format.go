package lifecycle

import (
	"encoding/json"
	"fmt"
	"slices"

	"example.com/reeve/actors/spec"
)

// Format numbers the ways in which releases store a host. A release reads its own format and every
// older one. Raise it with any change that an older release would misread or drop, such as a new
// state or a new field of [Status].
type Format int

const (
	// FormatFirstRelease is what 0.1.0 reads and writes.
	FormatFirstRelease Format = 1
	// FormatConditions adds conditions with codes, refreshes, restarts of a BMC, the phases of its tasks,
	// images, rescues, pools, hardware facts, hosts without MACs, changes of passwords, and IPMI.
	FormatConditions Format = 2

	// FormatCurrent is the newest format that this release reads and writes.
	FormatCurrent = FormatConditions
)

// OrCurrent turns the zero value into [FormatCurrent].
func (f Format) OrCurrent() Format {
	if f == 0 {
		return FormatCurrent
	}
	return f
}

// CanStore says whether every node of the site reads a format, so that the rules may use what it added.
func (e Env) CanStore(format Format) bool { return e.Format.OrCurrent() >= format }

// requireFormat refuses a request whose effect a node of an older release would drop or misread. Callers get 503.
func (e Env) requireFormat(format Format) *spec.RequestError {
	if e.CanStore(format) {
		return nil
	}
	return &spec.RequestError{
		Code:    spec.CodeUnavailable,
		Message: "the site has a node of an older release, which cannot do this; ask again once every node is upgraded",
	}
}

// statusHeader is the part of a stored status that every format has.
type statusHeader struct {
	// Format is absent in [FormatFirstRelease].
	Format Format `json:"format"`
	State  State  `json:"state"`
}

// storedStatus is the JSON form of a status.
type storedStatus struct {
	Format Format `json:"format,omitzero"`
	*Status
	// Trouble is in [FormatFirstRelease] only.
	Trouble format1Trouble `json:"trouble,omitzero"`
}

// EncodeStatus gives a status as it is stored in a format. It refuses a state that the format's readers lack.
func EncodeStatus(status *Status, format Format) ([]byte, error) {
	if format != FormatFirstRelease {
		return json.Marshal(storedStatus{Format: format.OrCurrent(), Status: status})
	}
	if !slices.Contains(format1States, status.State) {
		return nil, fmt.Errorf("the state %s cannot be stored until every node of 0.1.0 is upgraded", status.State)
	}
	return json.Marshal(toFormat1(*status))
}

// DecodeStatus reads a stored status of any format up to [FormatCurrent]. For a newer format or an
// unknown state, the error is an [*UnsupportedError].
func DecodeStatus(data []byte) (Status, error) {
	var status Status
	stored := storedStatus{Status: &status}
	err := json.Unmarshal(data, &stored)
	header := statusHeader{Format: stored.Format, State: status.State}
	// A newer format may give a field another type, which can stop the decoder before the header.
	if err != nil && json.Unmarshal(data, &header) != nil {
		return Status{}, err
	}
	if header.Format > FormatCurrent || !header.State.Known() {
		return Status{}, &UnsupportedError{Format: max(header.Format, FormatFirstRelease), State: header.State}
	}
	if header.Format <= FormatFirstRelease {
		stored.Trouble.addTo(&status)
	}
	return status, err
}

// UnsupportedError says that a stored host has a format or a state that this release does not know.
// A node leaves such a host alone.
type UnsupportedError struct {
	Format Format
	State  State
}

func (e *UnsupportedError) Error() string {
	if e.Format > FormatCurrent {
		return fmt.Sprintf("a newer release of Reeve stored it in format %d, and this node reads up to format %d",
			e.Format, FormatCurrent)
	}
	return fmt.Sprintf("it is stored in the state %q, which this node's release of Reeve does not have", e.State)
}
