package inventory

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/htmlindex"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

func TestFieldsAreNamedAsInTheFile(t *testing.T) {
	for path, want := range map[string]string{
		"macs[2]": "mac", "bmc.systemId": "bmc_system_id", "setLabels.a.b": "label.a.b", "bootAddresses[0]": "boot_addresses",
		"dpus[1].bmc.address": "dpu3_bmc_address", "desiredPowerState": "desired_power_state", "dpus": "dpus",
	} {
		if got := CSV.Column(path, []spec.DPUFields{{Name: "dpu1"}, {Name: "dpu3"}}); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestGoodRowsComeWithTheFaults(t *testing.T) {
	file := "name,maintenance\n" + strings.Repeat("a,maybe\n", maxProblems+5) + "b,no\n"
	rows, err := readAll(strings.NewReader(file), CSV, textfile.UTF8)
	faults, _ := errors.AsType[*Error](err)
	if len(rows) != 1 || faults == nil || faults.Count != maxProblems+5 || len(faults.Problems) != maxProblems {
		t.Errorf("got %d rows and %v", len(rows), err)
	}
}

func TestHostLimit(t *testing.T) {
	for format, file := range map[Format]func(int) string{
		CSV:  func(n int) string { return "name,mac\n\n" + strings.Repeat("a\n", n) },
		JSON: func(n int) string { return `{"hosts":[{"bmc":{}}` + strings.Repeat(",{}", n-1) + "]}" },
	} {
		reader, err := skim(strings.NewReader(file(MaxHosts)), format)
		if reader.hosts != MaxHosts || reader.Refused() || err != nil {
			t.Errorf("%s at the limit: %d hosts, %v, %v", format, reader.hosts, reader.Faults.Problems, err)
		}
		if reader, err = skim(strings.NewReader(file(MaxHosts+1)), format); !reader.Faults.TooLarge || err != nil {
			t.Errorf("%s past the limit: %v, %v", format, reader.Faults.Problems, err)
		}
	}
}

func TestANamedEncodingIsObeyed(t *testing.T) {
	const asCSV, asJSON = "name,label.site\na,Plzeň", `[{"name":"a","labels":{"site":"Plzeň"}}]`
	for _, name := range []textfile.Encoding{"windows-1250", "iso-8859-2", "utf-16be"} {
		encoding, err := htmlindex.Get(string(name))
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{asCSV, asJSON} {
			file := encoded(t, encoding, text)
			rows, err := readAll(strings.NewReader(file), Detect([]byte(file), name), name)
			if err != nil || rows[0].Host.Labels["site"] != "Plzeň" {
				t.Errorf("%q in %s: got %+v, %v", text, name, rows, err)
			}
			_, err = readAll(strings.NewReader(file), Detect([]byte(file), textfile.UTF8), textfile.UTF8)
			if err == nil || !strings.Contains(err.Error(), "save the file as UTF-8, or name its encoding") {
				t.Errorf("%q in %s, not named: got %v", text, name, err)
			}
		}
	}
}

func TestAReadersErrorIsPassedOn(t *testing.T) {
	broken := errors.New("connection lost")
	if _, err := readAll(iotest.ErrReader(broken), CSV, textfile.UTF8); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRead reads 100,000 hosts, beside the standard library merely splitting or decoding the same bytes.
func BenchmarkRead(b *testing.B) {
	var table strings.Builder
	table.WriteString(header + ",maintenance,label.rack\n")
	for i := range 100_000 {
		fmt.Fprintf(&table, "host-%d,02:00:00:%02x:%02x:%02x,bmc-%d.example,admin,password-%d,false,r%d\n",
			i, i>>16, i>>8&255, i&255, i, i, i/40)
	}
	rows, err := readAll(strings.NewReader(table.String()), CSV, textfile.UTF8)
	var inventory wire.Inventory
	for _, row := range rows {
		inventory.Hosts = append(inventory.Hosts, row.Host)
	}
	document, encodeErr := json.Marshal(inventory)
	if err := errors.Join(err, encodeErr); err != nil {
		b.Fatal(err)
	}
	run := func(name string, read func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	text := string(document)
	run("csv", func() error { _, err := skim(strings.NewReader(table.String()), CSV); return err })
	run("csv-baseline", func() error { _, err := csv.NewReader(strings.NewReader(table.String())).ReadAll(); return err })
	run("json", func() error { _, err := skim(strings.NewReader(text), JSON); return err })
	run("json-baseline", func() error { return json.Unmarshal(document, new(wire.Inventory)) })
}
