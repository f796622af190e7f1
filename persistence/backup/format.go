package backup

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// A backup is gzip, whose checksum finds damage, around lines of text: the signature and the format's number,
// the manifest in JSON, and then for each table of the manifest its rows, as COPY writes them, and an end mark.
const (
	signature  = "reeve-backup "
	fileFormat = 1
	tableEnd   = "\\.\n"

	maxManifestBytes = 1 << 20
	bufferBytes      = 64 << 10
)

var errNotABackup = errors.New(
	"this is not a Reeve backup: give the file just as `reeve backup` wrote it, without unpacking it")

// Info describes a backup.
type Info struct {
	CreatedAt time.Time `json:"createdAt"`
	// Release is the version of the Reeve that made it.
	Release   string `json:"release"`
	Schema    int64  `json:"schema"`
	Hosts     int    `json:"hosts"`
	Instances int    `json:"instances"`
}

type manifest struct {
	Info
	// KeyCheck tells a wrong secret_key before anything is restored.
	KeyCheck  []byte           `json:"keyCheck"`
	Tables    []table          `json:"tables"`
	Sequences map[string]int64 `json:"sequences"`
}

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// writeBackup writes the manifest, and has rows write each of its tables.
func writeBackup(w io.Writer, manifest *manifest, rows func(table, io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, bufferBytes)
	// Much of the data is encrypted, so harder compression gains little.
	packed, err := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(packed, "%s%d\n", signature, fileFormat); err != nil {
		return err
	}
	if err := json.NewEncoder(packed).Encode(manifest); err != nil {
		return err
	}
	// A destination that takes nothing should fail before the tables are read.
	if err := buffered.Flush(); err != nil {
		return err
	}
	for _, table := range manifest.Tables {
		if err := rows(table, packed); err != nil {
			return err
		}
		if _, err := io.WriteString(packed, tableEnd); err != nil {
			return err
		}
	}
	if err := packed.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// backupReader reads a backup from front to back.
type backupReader struct {
	manifest manifest
	lines    *bufio.Reader
}

func newBackupReader(r io.Reader) (*backupReader, error) {
	unpacked, err := gzip.NewReader(r)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errNotABackup
	}
	if err != nil {
		return nil, err
	}
	b := &backupReader{lines: bufio.NewReaderSize(unpacked, maxManifestBytes)}
	line, err := b.lines.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, damagedBackup(err)
	}
	number, signed := strings.CutPrefix(strings.TrimSpace(string(line)), signature)
	format, err := strconv.Atoi(number)
	if !signed || err != nil {
		return nil, errNotABackup
	}
	if format != fileFormat {
		return nil,
			fmt.Errorf("the backup has format %d, and this Reeve reads only %d: restore it with the release that made it",
				format, fileFormat)
	}
	if line, err = b.lines.ReadSlice('\n'); err == nil {
		err = json.Unmarshal(line, &b.manifest)
	}
	if err != nil {
		return nil, damagedBackup(err)
	}
	return b, nil
}

// eachTable hands over each table's rows, and then checks the checksum. What each leaves unread is skipped.
func (b *backupReader) eachTable(each func(table, io.Reader) error) error {
	for _, table := range b.manifest.Tables {
		rows := &rowReader{lines: b.lines}
		if err := each(table, rows); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, rows); err != nil {
			return err
		}
	}
	switch _, err := b.lines.ReadByte(); {
	case err == nil:
		return damagedBackup(errors.New("it goes on after its last table"))
	case !errors.Is(err, io.EOF):
		return damagedBackup(err)
	}
	return nil
}

// rowReader reads up to the end mark, which no row can look like because COPY escapes backslashes.
type rowReader struct {
	lines          *bufio.Reader
	unread         []byte
	midLine, ended bool
}

// Read fills p, because each read becomes one message to the server.
func (r *rowReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.unread) == 0 && !r.ended {
			part, err := r.lines.ReadSlice('\n')
			if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
				return n, damagedBackup(err)
			}
			r.ended = !r.midLine && bytes.Equal(part, []byte(tableEnd))
			r.unread, r.midLine = part, err != nil
		}
		if r.ended {
			return n, io.EOF
		}
		copied := copy(p[n:], r.unread)
		n, r.unread = n+copied, r.unread[copied:]
	}
	return n, nil
}

// damagedBackup does not wrap its cause, since a reader's caller would take io.EOF for a good end.
func damagedBackup(cause error) error {
	return fmt.Errorf("the backup is cut short or damaged (%s): copy it again, or use another", cause.Error())
}
