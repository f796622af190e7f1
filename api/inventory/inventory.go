package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

// Limits on one file.
const (
	MaxHosts = 200_000
	MaxBytes = 256 << 20
)

// Format is the kind of file.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	JSON Format = "json"
)

// Row is what a file says of one host. What it does not say is nil.
type Row struct {
	// Line is where the host begins, counted from 1.
	Line int
	Host wire.NewHost

	format Format
}

// Read gives the hosts of a file. Its error is the reader's own, or an *Error, which comes with
// the rows that could be read so that the caller can report their faults in the same answer.
func Read(r io.Reader, format Format, encoding textfile.Encoding) ([]Row, error) {
	file, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the inventory: %w", err)
	}
	if len(file) > MaxBytes {
		return nil, tooLarge(fmt.Sprintf("the file is larger than %d MiB; split it, and import each part", MaxBytes>>20))
	}
	var rows []Row
	faults := &Error{}
	text, err := decode(file, encoding)
	switch invalid, ok := errors.AsType[*textfile.InvalidError](err); {
	case ok:
		faults.add(invalid.Line(), columnAtEnd(textfile.UnixLines(invalid.Before)), explainEncoding(invalid))
	case err != nil:
		faults.add(0, "", err.Error())
	case format == JSON:
		rows = readJSON(text, faults)
	case startsLikeJSON(text):
		faults.add(0, "", "the file is JSON, but was sent as CSV; send it as application/json")
	default:
		rows = readCSV(text, faults)
	}
	if len(rows) == 0 && faults.Count == 0 {
		faults.add(0, "", "the file lists no hosts")
	}
	switch {
	case faults.TooLarge:
		return nil, faults
	case faults.Count > 0:
		return rows, faults
	}
	return rows, nil
}

// notText lists the first bytes of the files that people send in place of a text file.
var notText = []struct{ magic, message string }{
	{"PK\x03\x04",
		"the file is a workbook (.xlsx, .ods, .numbers) or a zip archive; save the sheet as CSV UTF-8, and import that"},
	{"\xd0\xcf\x11\xe0", "the file is an Excel workbook (.xls); save the sheet as CSV UTF-8, and import that"},
	{"\x1f\x8b", "the file is compressed with gzip; unpack it first"},
}

func decode(file []byte, encoding textfile.Encoding) (string, error) {
	for _, kind := range notText {
		if bytes.HasPrefix(file, []byte(kind.magic)) {
			return "", errors.New(kind.message)
		}
	}
	text, err := textfile.Decode(file, encoding)
	// DOS tools end a file with Ctrl-Z.
	return textfile.UnixLines(strings.TrimSuffix(text, "\x1a")), err
}

func explainEncoding(invalid *textfile.InvalidError) string {
	cause, example := fmt.Sprintf("is not %s text", invalid.Encoding), "windows-1252"
	if invalid.Zero {
		cause, example = cause+", since it holds a zero byte", "utf-16le"
	}
	return cause + "; save the file as UTF-8, or name its encoding, such as " + example +
		", with --encoding or with charset= in Content-Type"
}

// Detect tells the format from the start of a file, whatever its name.
func Detect(file []byte, encoding textfile.Encoding) Format {
	const enough = 1024
	start, err := textfile.Decode(file[:min(len(file), enough)], encoding)
	if invalid, ok := errors.AsType[*textfile.InvalidError](err); ok {
		start = invalid.Before
	}
	if startsLikeJSON(start) {
		return JSON
	}
	return CSV
}

// startsLikeJSON does not take a title such as "[draft] Hall 2" for a list.
func startsLikeJSON(text string) bool {
	text, list := strings.CutPrefix(strings.TrimLeft(text, jsonSpace), "[")
	text = strings.TrimLeft(text, jsonSpace)
	return strings.HasPrefix(text, "{") || list && strings.HasPrefix(text, "]")
}

// Partial says that a known host keeps the labels and DPUs that the row does not name. A JSON row
// replaces them all, as a PATCH does, but a CSV cell sets only one.
func (r Row) Partial() bool { return r.format == CSV }

// Column names a field of the row's host, such as dpus[1].bmc.address, as the file does.
func (r Row) Column(path string, dpus []spec.DPUFields) string {
	if r.format != CSV {
		return path
	}
	if key, ok := strings.CutPrefix(path, "setLabels."); ok {
		return labelPrefix + key
	}
	if path == "setLabels" {
		return "labels"
	}
	prefix := ""
	for i, dpu := range dpus {
		if rest, ok := strings.CutPrefix(path, fmt.Sprintf("dpus[%d].", i)); ok {
			prefix, path = dpu.Name+"_", rest
		}
	}
	list, _, _ := strings.Cut(path, "[")
	for _, f := range fields {
		if f.path == list {
			return prefix + f.name
		}
	}
	return prefix + path
}
