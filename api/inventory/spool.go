package inventory

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
)

// spoolMemory is how much a spool holds before it needs a file.
const spoolMemory = 256 << 10

// Spool keeps the rows of one file, so that they can be gone through again once all have arrived. Many go to a
// temporary file, which has no name and is encrypted with a key that is only in memory: rows hold passwords.
// The zero value is empty.
type Spool struct {
	table *table
	// recent follows what is in the file. Each row is its line, the length of its text, and its text.
	recent []byte

	file    *os.File
	written int64
	key     cipher.Block
	writer  io.Writer
}

// Add keeps a row that a [Reader] has given.
func (s *Spool) Add(row Row) error {
	s.table = row.table
	s.recent = binary.BigEndian.AppendUint32(s.recent, uint32(row.Line))
	s.recent = binary.BigEndian.AppendUint32(s.recent, uint32(len(row.text)))
	if s.recent = append(s.recent, row.text...); len(s.recent) < spoolMemory {
		return nil
	}
	if err := s.writeRecent(); err != nil {
		return fmt.Errorf("keeping an inventory in a temporary file (TMPDIR says where): %w", err)
	}
	return nil
}

func (s *Spool) writeRecent() (err error) {
	if s.file == nil {
		key := make([]byte, 32)
		rand.Read(key)
		if s.key, err = aes.NewCipher(key); err != nil {
			return err
		}
		if s.file, err = os.CreateTemp("", "reeve-import-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
		s.writer = cipher.StreamWriter{S: s.keyStream(), W: s.file}
	}
	n, err := s.writer.Write(s.recent)
	s.written, s.recent = s.written+int64(n), s.recent[:0]
	return err
}

// keyStream needs no nonce, because its key encrypts only this one file.
func (s *Spool) keyStream() cipher.Stream { return cipher.NewCTR(s.key, make([]byte, aes.BlockSize)) }

// Rows gives the rows from the start, each time that it is ranged over.
func (s *Spool) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var kept io.Reader = bytes.NewReader(s.recent)
		if s.file != nil {
			file := cipher.StreamReader{S: s.keyStream(), R: io.NewSectionReader(s.file, 0, s.written)}
			kept = io.MultiReader(bufio.NewReaderSize(file, spoolMemory), kept)
		}
		for {
			row, usable, err := s.readRow(kept)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(Row{}, fmt.Errorf("reading an inventory back from its temporary file: %w", err))
				return
			case usable && !yield(row, nil):
				return
			}
		}
	}
}

// readRow finds a row unusable if a later one has shown it to have too many cells.
func (s *Spool) readRow(kept io.Reader) (row Row, usable bool, err error) {
	var head [8]byte
	if _, err := io.ReadFull(kept, head[:]); err != nil {
		return row, false, err
	}
	text := make([]byte, binary.BigEndian.Uint32(head[4:]))
	if _, err := io.ReadFull(kept, text); err != nil {
		return row, false, err
	}
	row = Row{Line: int(binary.BigEndian.Uint32(head[:])), text: string(text), table: s.table}
	if s.table == nil {
		row.Host, err = decodeHost(row.text)
		return row, true, err
	}
	cells := strings.Split(row.text, cellBreak)
	row.Host, usable = s.table.readHost(record{line: row.Line, cells: cells}, &Error{})
	return row, usable && !s.table.isShifted(cells), nil
}

// Close gives the file's space back.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
	*s = Spool{}
}
