package inventory

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/reeve/api/textfile"
	"example.com/reeve/e2e/resources"
)

var fuzzedEncodings = []textfile.Encoding{textfile.UTF8, "windows-1252", "utf-16le", "shift_jis"}

func FuzzCSV(f *testing.F) {
	for _, seed := range [][3]string{
		{header + "\n", rowA + "\n", rowB},
		{"sep=;\r\nName;LABEL.X;dpu1_bmc_password\r\n", "\"a\";\xfc;\" \"\"\"\r\n", ""},
		{"\xff\xfen\x00", "a\x00", ""},
		{"name,mac", ",label.a", "\na,b"},
		{"name,mac,boot_addresses\na,\"", "1|\n", "\",::1"},
		{"", "19\" title\n", "name\tmac\n a\"b \t \"c\" \t\t\n#\n```"},
	} {
		f.Add([]byte(seed[0]), []byte(seed[1]), []byte(seed[2]), uint16(1), uint8(0))
		f.Add([]byte(seed[0]), []byte(seed[1]), []byte(seed[2]), uint16(300), uint8(1))
	}
	f.Fuzz(fuzzFormat(CSV))
}

func FuzzJSON(f *testing.F) {
	for _, seed := range [][3]string{
		{`{"hosts":[`, `{"name":"a","macs":["1"],"labels":{"a":"\"{"},"dpus":[{"bmc":{"tls":"x"}}]},`, `null]}`},
		{`[{"dpus":[`, `{},`, `{}]}]`},
		{`[{"labels":`, `[`, `]}]`},
		{"[\r\n{\"bmc\":{\"password\":\"", `\u00e9`, "\"}}, // spare\n]"},
		{`[{`, `"name":"a",`, `"n\u0061me":"b"}]`},
	} {
		f.Add([]byte(seed[0]), []byte(seed[1]), []byte(seed[2]), uint16(1), uint8(0))
		f.Add([]byte(seed[0]), []byte(seed[1]), []byte(seed[2]), uint16(5000), uint8(1))
	}
	f.Fuzz(fuzzFormat(JSON))
}

// fuzzFormat repeats the middle of a file, since a fuzzer seldom makes large inputs by itself. The file must be
// refused with a cause, or read into hosts that mean the same as JSON, and either at a cost that follows its length.
func fuzzFormat(format Format) func(*testing.T, []byte, []byte, []byte, uint16, uint8) {
	const (
		maxRepeatedBytes = 64 << 10
		// A one-letter row is a whole Row, in a list that grows.
		allocatedPerByte, allocatedAnyway = 2000, 16 << 20
		// Some hundred times the worst that is known.
		cpuPerByte, cpuAnyway = 100 * time.Microsecond, 2 * time.Second
		maxProblemBytes       = 1000
	)
	return func(t *testing.T, start, middle, end []byte, times uint16, encoding uint8) {
		file := slices.Concat(start, bytes.Repeat(middle, min(int(times), maxRepeatedBytes/(len(middle)+1))), end)
		var rows []Row
		var err error
		allocated, cpu := resources.UsedBy(t, func() {
			rows, err = readAll(bytes.NewReader(file), format, fuzzedEncodings[int(encoding)%len(fuzzedEncodings)])
		})
		if allocated > allocatedAnyway+allocatedPerByte*len(file) {
			t.Fatalf("%d bytes allocate %d", len(file), allocated)
		}
		if cpu > cpuAnyway+cpuPerByte*time.Duration(len(file)) {
			t.Fatalf("%d bytes take %v", len(file), cpu)
		}
		if err == nil {
			checkRows(t, rows, len(file))
			return
		}
		faults, ok := errors.AsType[*Error](err)
		if !ok || len(faults.Problems) > maxProblems {
			t.Fatalf("got %v", err)
		}
		for _, problem := range faults.Problems {
			if problem.Message == "" || len(problem.String()) > maxProblemBytes || problem.Line > len(file)+1 {
				t.Fatalf("%d bytes have the problem %q", len(file), problem)
			}
		}
	}
}

func checkRows(t *testing.T, rows []Row, fileBytes int) {
	line, total := 1, 0
	for _, row := range rows {
		if row.Line < line || row.Line > fileBytes {
			t.Fatalf("line %d follows %d in %d bytes", row.Line, line, fileBytes)
		}
		if password := row.Host.BMC.Password; password != nil && !utf8.ValidString(*password) {
			t.Fatalf("password %q", *password)
		}
		line, total = row.Line, total+cost(&row.Host)
	}
	if total > spareCost+costPerHost*len(rows) {
		t.Fatalf("%d hosts cost %d", len(rows), total)
	}
	hosts := asJSON(t, rows[:min(len(rows), 100)]...)
	again, err := readAll(strings.NewReader("["+hosts+"]"), JSON, textfile.UTF8)
	// A CSV cell can list more values than a JSON host may have.
	if faults, ok := errors.AsType[*Error](err); ok && faults.TooLarge {
		return
	}
	if err != nil || asJSON(t, again...) != hosts {
		t.Fatalf("%s is read back as something else (%v)", hosts, err)
	}
}
