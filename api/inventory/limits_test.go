package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

// skim reads a file and keeps none of its rows.
func skim(file io.Reader, format Format) (*Reader, error) {
	reader := &Reader{Format: format, Encoding: textfile.UTF8, Take: func(Row) (int, error) { return 0, nil }}
	return reader, reader.Read(file)
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		copied := copy(p[n:], e.text[e.at:])
		n, e.at = n+copied, (e.at+copied)%len(e.text)
	}
	return n, nil
}

func labelColumns(count, keyLength int) string {
	var columns strings.Builder
	for i := range count {
		fmt.Fprintf(&columns, ",label.%0*d", keyLength, i)
	}
	return columns.String()
}

func TestARefusalDoesNotWaitForTheRestOfTheFile(t *testing.T) {
	const hostLimit = "line 1: the host is past the limit of 1 MiB and 4096 values"
	for name, c := range map[string]struct {
		format          Format
		start, repeated string
		want            string
		tooLarge        bool
	}{
		"millions of DPUs": {JSON, `[{"dpus":[`, "{},", hostLimit, true},
		"deep nesting":     {JSON, `{"hosts":[`, "[", hostLimit, true},
		"a long text":      {JSON, `[{"name":"`, "a", hostLimit, true},
		"a long number":    {JSON, `[`, "1", hostLimit, true},
		"a long key":       {JSON, `{"`, "k", hostLimit, true},
		"a lost quote":     {JSON, "[\n{\"name\":\"a},\n", `{"name":"b"},`, "line 2: is not valid JSON", false},
		"mistyped hosts":   {JSON, `[`, "1,", "line 1: must be an object", false},
		"a long title":     {CSV, "", "a", "line 1: the row is longer than 1 MiB", false},
		"many long titles": {CSV, "", strings.Repeat("a", 300_000) + "\n", "line 1: the file has no header in its", false},
		"a wide header":    {CSV, "name" + labelColumns(maxCells, 5) + "\n", "a\n", "line 1: the row has more than", false},
		"a wide row":       {CSV, header + "\n", strings.Repeat(",", maxCells) + "\n", "line 2: the row has more", false},
		"an open quote":    {CSV, header + "\n\"", rowA + "\n", "line 2: the row is longer than 1 MiB", false},
		"a long label key": {CSV, "name" + labelColumns(1, 254) + "\n", "a,b\n", "254 bytes, and the limit is 253", false},
		"long cells": {CSV, "name,mac\n", "a," + strings.Repeat("1|", 100_000) + "\n",
			"line 2: mac: is longer than the limit of 16 KiB", false},
		"many errors in each row": {CSV, "name" + labelColumns(5000, 5) + "\n", "a" + strings.Repeat(",#N/A", 5000) + "\n",
			"line 2: label.00000: holds a spreadsheet's error", false},
		"one error, then good rows": {CSV, "name,maintenance\na,maybe\n", "b,no\n", "line 2: maintenance: must be", false},
		"one error, then comments": {CSV, "name,maintenance\na,maybe\n", "# " + strings.Repeat("x", 1000) + "\n",
			"line 2: maintenance: must be", false},
		"long keys times many rows": {CSV, "name" + labelColumns(128, 253) + "\n", "a" + strings.Repeat(",v", 128) + "\n",
			"the limit for one file, which is 4 KiB a host and 128 MiB more", true},
	} {
		t.Run(name, func(t *testing.T) {
			reader, err := skim(io.MultiReader(strings.NewReader(c.start), &endless{text: c.repeated}), c.format)
			if err != nil {
				t.Fatal(err)
			}
			faults := &reader.Faults
			if !strings.Contains(faults.Error(), c.want) || faults.TooLarge != c.tooLarge || !faults.Unfinished {
				t.Errorf("got %.300v, too large: %v; want %q", faults, faults.TooLarge, c.want)
			}
			if reader.file.bytes > searchedBytes+2*maxRowBytes {
				t.Errorf("it took %d bytes to tell", reader.file.bytes)
			}
		})
	}
}

func TestTheByteLimitHoldsWithoutAnAnnouncedLength(t *testing.T) {
	file := limitedFile{file: &endless{text: strings.Repeat(" ", 4096)}}
	if n, err := io.Copy(io.Discard, &file); !errors.Is(err, errFileTooLarge) || n < MaxBytes {
		t.Errorf("got %v after %d bytes", err, n)
	}
}

func TestTheLargestRealInventoriesAreWithinTheCostLimit(t *testing.T) {
	bmc := wire.BMCFields{
		Address: new("https://bmc-r1234-n56.hall-2.example.com"), Username: new("administrator"),
		Password: new("0123456789abcdefghijklmn"),
	}
	for _, c := range []struct{ hosts, labels, macs, dpus int }{
		{MaxHosts, 40, 2, 0}, {MaxHosts, 20, 4, 4}, {MaxHosts, 0, 4, 8}, {10_000, 128, 16, 2},
	} {
		host := wire.NewHost{Name: "r1234-n56.hall-2", HostFields: wire.HostFields{
			BMC: bmc, MACs: make([]string, c.macs), Labels: map[string]string{}, BootAddresses: make([]string, 1),
		}}
		for i := range c.labels {
			host.Labels[fmt.Sprint("feature-", i)] = "some-value"
		}
		for range c.dpus {
			host.DPUs = append(host.DPUs, wire.DPUFields{Name: "dpu0", BMC: bmc})
		}
		reader := Reader{hosts: c.hosts, cost: (c.hosts - 1) * cost(&host)}
		if reader.charge(&Row{Host: host}) != nil {
			t.Errorf("%+v, at %d bytes each: %v", c, cost(&host), &reader.Faults)
		}
	}
}

func TestASpoolsFileHasNoNameAndNoPassword(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	const hosts = 20_000
	var spool Spool
	defer spool.Close()
	reader := Reader{Format: CSV, Encoding: textfile.UTF8, Take: func(row Row) (int, error) { return 0, spool.Add(row) }}
	if err := reader.Read(strings.NewReader(header + strings.Repeat("\n"+rowA, hosts))); err != nil {
		t.Fatal(err)
	}
	onDisk, err := io.ReadAll(io.NewSectionReader(spool.file, 0, MaxBytes))
	if err != nil || len(onDisk) < spoolMemory || bytes.Contains(onDisk, []byte("hunter2")) {
		t.Errorf("the file has %d bytes (%v), and starts with %.60q", len(onDisk), err, onDisk)
	}
	if left, err := os.ReadDir(folder); len(left) > 0 || err != nil {
		t.Errorf("the folder holds %v (%v)", left, err)
	}
	for range 2 {
		line := 1
		for row, err := range spool.Rows() {
			if line++; err != nil || row.Line != line || *row.Host.BMC.Password != "hunter2" {
				t.Fatalf("line %d came back as %+v, %v", line, row, err)
			}
		}
		if line != hosts+1 {
			t.Errorf("the last line is %d", line)
		}
	}
}
