package inventory

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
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

	// text is what Host was read from, by table if the file is CSV. A [Spool] keeps only these.
	text  string
	table *table
}

// Size is about how many bytes of memory the row takes.
func (r Row) Size() int { return len(r.text) + cost(&r.Host) }

// Reader reads one file, and holds no more of it than a row.
type Reader struct {
	Format   Format
	Encoding textfile.Encoding
	// Take gets each host that could be read, and says how many errors it finds in it.
	Take func(Row) (refusals int, err error)
	// Faults is what the file is found to have wrong, apart from what Take finds.
	Faults Error

	file limitedFile
	// hosts counts the faulty ones too, and cost is that of the others.
	hosts, cost int
	refusals    int
	// firstError is how far the reading was at the first fault or refusal.
	firstError *progress
}

// errStopped ends the reading of a file whose faults say why.
var errStopped = errors.New("stopped reading")

// Read fills in Faults. Its error is only ever that of the file or of Take.
func (r *Reader) Read(file io.Reader) error {
	r.file = limitedFile{file: file}
	err := r.read()
	switch invalid, ok := errors.AsType[*textfile.InvalidError](err); {
	case ok:
		err = r.stop(invalid.Line(), "", explainEncoding(invalid))
	case errors.Is(err, errFileTooLarge):
		err = r.stopTooLarge(0, err.Error())
	case err == nil && r.hosts == 0 && r.Faults.Count == 0:
		r.Faults.add(0, "", "the file lists no hosts")
	}
	if errors.Is(err, errStopped) {
		r.Faults.Unfinished = true
		return nil
	}
	return err
}

// Refused says whether an error has been found so far.
func (r *Reader) Refused() bool { return r.Faults.Count+r.refusals > 0 }

func (r *Reader) read() error {
	start := make([]byte, len("PK\x03\x04"))
	n, _ := io.ReadFull(&r.file, start) // The file gives its error again.
	for _, kind := range notText {
		if bytes.HasPrefix(start[:n], []byte(kind.magic)) {
			return r.stop(0, "", kind.message)
		}
	}
	decoded, err := textfile.NewReader(io.MultiReader(bytes.NewReader(start[:n]), &r.file), r.Encoding)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(decoded, 64<<10)
	opening, _ := text.Peek(openingBytes) // So does the text.
	switch isJSON := startsLikeJSON(string(opening)); {
	case r.Format == JSON:
		return r.readJSON(&jsonScanner{text: text, line: 1, startsLikeJSON: isJSON})
	case isJSON:
		return r.stop(0, "", "the file is JSON, but was sent as CSV; send it as application/json")
	}
	return r.readCSV(&lineReader{text: text})
}

// stop ends the reading at a fault that leaves the rest of the file without a meaning.
func (r *Reader) stop(line int, column, message string) error {
	r.Faults.add(line, column, message)
	return errStopped
}

// take charges a host that could be read, and hands it on.
func (r *Reader) take(row Row) error {
	if err := r.charge(&row); err != nil {
		return err
	}
	refusals, err := r.Take(row)
	r.refusals += refusals
	return err
}

// notText lists the first bytes of the files that people send in place of a text file.
var notText = []struct{ magic, message string }{
	{"PK\x03\x04",
		"the file is a workbook (.xlsx, .ods, .numbers) or a zip archive; save the sheet as CSV UTF-8, and import that"},
	{"\xd0\xcf\x11\xe0", "the file is an Excel workbook (.xls); save the sheet as CSV UTF-8, and import that"},
	{"\x1f\x8b", "the file is compressed with gzip; unpack it first"},
}

func explainEncoding(invalid *textfile.InvalidError) string {
	cause, example := fmt.Sprintf("is not %s text", invalid.Encoding), "windows-1252"
	if invalid.Zero {
		cause, example = cause+", since it holds a zero byte", "utf-16le"
	}
	return cause + "; save the file as UTF-8, or name its encoding, such as " + example +
		", with --encoding or with charset= in Content-Type"
}

// openingBytes is enough of a file to tell its format.
const openingBytes = 1024

// Detect tells the format from the start of a file, whatever its name.
func Detect(file []byte, encoding textfile.Encoding) Format {
	start, err := textfile.Decode(file[:min(len(file), openingBytes)], encoding)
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
func (r Row) Partial() bool { return r.table != nil }

// Column names a field of a host, such as dpus[1].bmc.address, as a file of this format does.
func (format Format) Column(path string, dpus []spec.DPUFields) string {
	if format != CSV {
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
