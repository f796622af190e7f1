package inventory

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"example.com/reeve/api/textfile"
)

const (
	header  = "name,mac,bmc_address,bmc_username,bmc_password"
	rowA    = "a,02:00:00:00:00:01,192.0.2.1,admin,hunter2"
	rowB    = "b,02:00:00:00:00:02,192.0.2.2,admin,hunter2"
	twoRows = header + "\n" + rowA + "\n" + rowB + "\n"
)

// readAll gives the rows as they come back from a spool, and any faults as an *Error.
func readAll(file io.Reader, format Format, encoding textfile.Encoding) (rows []Row, err error) {
	var spool Spool
	defer spool.Close()
	reader := Reader{Format: format, Encoding: encoding, Take: func(row Row) (int, error) { return 0, spool.Add(row) }}
	if err := reader.Read(file); err != nil {
		return nil, err
	}
	for row, err := range spool.Rows() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	if reader.Refused() {
		return rows, &reader.Faults
	}
	return rows, nil
}

func mustRead(t *testing.T, file string) []Row {
	t.Helper()
	rows, err := readAll(strings.NewReader(file), Detect([]byte(file), textfile.UTF8), textfile.UTF8)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func asJSON(t *testing.T, rows ...Row) string {
	t.Helper()
	var hosts []string
	for _, row := range rows {
		text, err := json.Marshal(row.Host)
		if err != nil {
			t.Fatal(err)
		}
		hosts = append(hosts, string(text))
	}
	return strings.Join(hosts, ",")
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	text, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// wantRefusal also checks that the password of the test files is not quoted.
func wantRefusal(t *testing.T, file string, format Format, want string) {
	t.Helper()
	_, err := readAll(strings.NewReader(file), format, textfile.UTF8)
	faults, ok := errors.AsType[*Error](err)
	if !ok || !strings.HasPrefix(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
	if all := fmt.Sprint(faults.Problems); strings.Contains(all, "hunter") {
		t.Errorf("a password is quoted: %s", all)
	}
}

func TestSampleInventory(t *testing.T) {
	file, err := os.ReadFile("../../docs/examples/inventory.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows := mustRead(t, string(file))
	want := `{"name":"r1-n1","macs":["02:00:5e:10:00:01"],"labels":{"gpu":"h100","rack":"r1"},"desiredPowerState":"off",` +
		`"bmc":{"address":"192.0.2.10","username":"admin","password":"change-me-1","tls":"trust-on-first-use"},` +
		`"dpus":[{"name":"dpu0",` +
		`"bmc":{"address":"192.0.2.110","username":"root","password":"change-me-2","tls":"trust-on-first-use"}}],` +
		`"bootAddresses":["198.51.100.10"],"maintenance":false}`
	if got := asJSON(t, rows[0]); len(rows) != 3 || got != want {
		t.Errorf("%d rows, the first:\n%s\nwant 3, and:\n%s", len(rows), got, want)
	}
}

func TestWaysOfSavingGiveTheSameHosts(t *testing.T) {
	with := strings.ReplaceAll
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	allQuoted := `"` + with(with(strings.TrimSpace(twoRows), ",", `","`), "\n", "\"\n\"") + `"`
	want := asJSON(t, mustRead(t, twoRows)...)
	for name, c := range map[string]struct {
		file     string
		lastLine int
	}{
		"BOM":                   {"\ufeff" + twoRows, 3},
		"UTF-16 with tabs":      {encoded(t, utf16, with(twoRows, ",", "\t")), 3},
		"CRLF and Ctrl-Z":       {with(twoRows, "\n", "\r\n") + "\x1a", 3},
		"CR":                    {with(twoRows, "\n", "\r"), 3},
		"CR CR LF":              {with(twoRows, "\n", "\r\r\n"), 3},
		"no last newline":       {strings.TrimSpace(twoRows), 3},
		"sep line":              {"sep=;\n" + with(twoRows, ",", ";"), 4},
		"titles":                {"[draft] 19\" racks, hall é,,,\n\"Name\",Ops\n,,,,\n" + twoRows, 6},
		"PowerShell":            {"#TYPE Host\n" + allQuoted + "\n", 4},
		"empty rows, a comment": {header + "\n\n" + rowA + "\n , ,,,\n# spare, for now\n" + rowB + "\n,,,,,,,\n", 6},
		"header's style":        {"Name,MAC,BMC Address,BMC-USERNAME, bmc_Password \n" + rowA + "\n" + rowB, 3},
		"spaces":                {with(with(twoRows, ",", " ,\u00a0"), "\n", "\t\n"), 3},
		"spaces around quotes":  {with(twoRows, "hunter2", ` "hunter2" `), 3},
		"tabs and quotes":       {with(with(with(twoRows, ",", "\t\t"), "admin", ` "admin"`), "hunter2", `"hunter2" `), 3},
		"many empty lines":      {header + strings.Repeat("\n", 2*maxRowBytes) + rowA + "\n" + rowB, 2*maxRowBytes + 2},
		"empty columns":         {"," + with(twoRows, "\n", ",,\n,"), 3},
		"separator ends rows":   {with(twoRows, "hunter2", "hunter2,"), 3},
		"short rows":            {with(twoRows, header, header+",maintenance,label.x"), 3},
		"pasted from Markdown":  {"```csv\n" + twoRows + "```\n", 4},
		"joined files":          {header + "\n" + rowA + "\n\ufeff" + header + "\n" + rowB, 4},
	} {
		t.Run(name, func(t *testing.T) {
			rows := mustRead(t, c.file)
			if got := asJSON(t, rows...); got != want || rows[1].Line != c.lastLine {
				t.Errorf("got %s\nwant %s\nlast line %d, want %d", got, want, rows[len(rows)-1].Line, c.lastLine)
			}
		})
	}
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ columns, cells, want string }{
		{"bmc_password,mac,maintenance,label.x,dpu0_bmc_address", "pw,,,,", `"bmc":{"password":"pw"}`},
		{"bmc_password", `" a,b;""c "`, `"bmc":{"password":" a,b;\"c "}`},
		{"bmc_password", `a"b`, `"bmc":{"password":"a\"b"}`},
		{"bmc_password,label.x", ` a"b" , 19" rack`, `"labels":{"x":"19\" rack"},"bmc":{"password":"a\"b\""}`},
		{"bmc_password,label.x", "\t\" a, \"\" ,b \"\u00a0,c", `"labels":{"x":"c"},"bmc":{"password":" a, \" ,b "}`},
		{"mac,bmc_password", "\"m\n\n\", p ", `"macs":["m"],"bmc":{"password":"p"}`},
		{"mac,bmc_password", "\"m\n\nn\",\" p \"", `"macs":["m","n"],"bmc":{"password":" p "}`},
		{"mac", `="020000000001"`, `"macs":["020000000001"]`},
		{"bmc_password", `0012`, `"bmc":{"password":"0012"}`},
		{"mac", "020000000001 0200.0000.0002|02-00-00-00-00-03",
			`"macs":["020000000001","0200.0000.0002","02-00-00-00-00-03"]`},
		{"mac", "02 00 5e 10 00 01 | 02 00 5e 10 00 02", `"macs":["02 00 5e 10 00 01","02 00 5e 10 00 02"]`},
		{"mac", "\"020000000001\n020000000002\"", `"macs":["020000000001","020000000002"]`},
		{"mac", `"=""020000000001"""`, `"macs":["020000000001"]`},
		{"mac", `'020000000001`, `"macs":["020000000001"]`},
		{"mac", `020000000e10`, `"macs":["020000000e10"]`},
		{"maintenance,unmanaged_network", "FALSCH,Yes", `"maintenance":false,"unmanagedNetwork":true`},
		{"desired_power_state,bmc_tls", "ON,Insecure", `"desiredPowerState":"on","bmc":{"tls":"insecure"}`},
		{"LABEL.GPU,label.example.com/Tier", "H100,1", `"labels":{"example.com/Tier":"1","gpu":"H100"}`},
		{"label.site", "Zürich – 2", `"labels":{"site":"Zürich – 2"}`},
		{"dpu10_bmc_username,DPU 2 BMC username", "x,y",
			`"dpus":[{"name":"dpu2","bmc":{"username":"y"}},{"name":"dpu10","bmc":{"username":"x"}}]`},
		{"bmc_tls,dpu0_bmc_password", "insecure,x",
			`"bmc":{"tls":"insecure"},"dpus":[{"name":"dpu0","bmc":{"password":"x"}}]`},
	} {
		rows := mustRead(t, "name,"+c.columns+"\na,"+c.cells+"\n")
		if got, want := asJSON(t, rows...), `{"name":"a",`+c.want+`}`; got != want {
			t.Errorf("%q: got %s, want %s", c.cells, got, want)
		}
	}
}

func TestCSVRefusalsNameTheCause(t *testing.T) {
	second := func(old, text string) string {
		return header + "\n" + rowA + "\n" + strings.Replace(rowB, old, text, 1)
	}
	const mac = "02:00:00:00:00:02"
	for want, file := range map[string]string{
		"the file is empty":                          " \n,,\n",
		"the file lists no hosts":                    header,
		"the file is a workbook":                     "PK\x03\x04\x14\x00",
		"the file is an Excel workbook":              "\xd0\xcf\x11\xe0\xa1",
		"the file is JSON":                           ` {"hosts": []}`,
		"line 1: is not UTF-8":                       "\xff\xfen\x00a",
		"line 4: name: is not UTF-8 text, since it":  twoRows + "b\x00,\x00",
		"line 2: looks like JSON":                    "// hall 2\n{\"hosts\": []}",
		"line 1: the file has no header":             rowA + "\n" + rowB,
		"line 1: looks like a host":                  rowA + "\n" + header + "\n" + rowB,
		"line 2: looks like a host":                  "Exported: today,ops\na,hunter2\nname,bmc_password\nz,hunter2",
		`line 1: "rack": is not a column`:            header + ",rack\n" + rowA,
		"line 1: mac: is in the header twice":        header + ",MAC\n" + rowA,
		"line 1: name: the header lacks":             "mac,bmc_address\n",
		"line 3: has more cells":                     second("hunter2", "hunter,2"),
		"line 2: has more cells":                     header + ",bmc_system_id\n" + rowA + ",x,\n" + rowB + ",",
		"line 3: mac: was turned into scientific":    second(mac, "2.00E+10"),
		"line 3: mac: is a number of fewer":          second(mac, "20000000002"),
		"line 3: bmc_password: was turned into":      second("hunter2", `"1,23457E+11"`),
		"line 3: bmc_password: holds a spreadsheet":  second("hunter2", "#NAME?"),
		"line 3: name: holds a spreadsheet":          second("b", "#REF!"),
		"line 3: bmc_password: looks like a spread":  second("hunter2", `="hunter2"`),
		"line 3: bmc_password: is not UTF-8":         second("hunter2", "hunter\xe4"),
		"line 3: bmc_password: a quote opens":        second("hunter2", `"hunter2`),
		"line 3: bmc_password: text follows":         second("hunter2", `"hunter"2`),
		"line 2: bmc_password: a quote opens":        "name,bmc_password\na,\"hunter2\nb,\"hunter3\"\n",
		"line 2: bmc_password: text follows":         "name,bmc_password\na,\"hunter\"2\"\n",
		"line 2: bmc_password: has spaces":           "name,bmc_password\n\" a \",\" hunter2 \"",
		"line 2: is not UTF-8":                       "Export\nhall \xe9\n" + twoRows,
		"line 3: mac: is not UTF-8":                  second(mac, "\"a,\xe4\""),
		"line 3: the row is longer":                  second("hunter2", strings.Repeat(",", 2*maxRowBytes)),
		"line 2: label.site: is not UTF-8":           "name,label.site\na,\xcc\xee\xf1\xea\xe2\xe0",
		"line 4: maintenance: must be true or false": "name,mac,maintenance\na,\"020000000001\n020000000002\",no\nb,,hunter2",
	} {
		t.Run(want, func(t *testing.T) { wantRefusal(t, file, CSV, want) })
	}
}

func TestReadingGoesOnAfterABrokenQuote(t *testing.T) {
	rows, err := readAll(strings.NewReader("name,bmc_password\na,\"x\"y\n\nb,\"x\" y\nc,z"), CSV, textfile.UTF8)
	faults, _ := errors.AsType[*Error](err)
	if len(rows) != 1 || rows[0].Line != 5 || faults == nil || faults.Count != 2 || faults.Problems[1].Line != 4 {
		t.Errorf("got %+v and %v", rows, err)
	}
}

func TestWhatACSVWriterSavesIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[a-z"',;|é]([a-z"',;|é \t\n]*[a-z"',;|é])?`)
		passwords := rapid.SliceOfN(password, 1, 5).Draw(t, "passwords")
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma = rapid.SampledFrom([]rune(separators)).Draw(t, "separator")
		records := [][]string{{"name", "bmc_password"}}
		for _, password := range passwords {
			records = append(records, []string{"a", password})
		}
		if err := writer.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		rows, err := readAll(strings.NewReader(file.String()), CSV, textfile.UTF8)
		var got []string
		for _, row := range rows {
			got = append(got, *row.Host.BMC.Password)
		}
		if err != nil || !reflect.DeepEqual(got, passwords) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
