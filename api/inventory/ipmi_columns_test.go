package inventory

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/reeve/api/textfile"
)

func TestIPMIColumns(t *testing.T) {
	for file, want := range map[string]string{
		"name,IPMI Port,ipmi_address\na,6230.0,192.0.2.1":  `{"address":"ipmi://192.0.2.1:6230"}`,
		"name,ipmi_ip,ipmi_port\na,2001:db8::1,624":        `{"address":"ipmi://[2001:db8::1]:624"}`,
		"name,ipmi_address,bmc_address\na,https://b,":      `{"address":"https://b"}`,
		"name,ipmi_user,ipmi_pass\na,root,\" p \"":         `{"username":"root","password":" p "}`,
		"name,bmc_address,boot_mode\na,ipmi://b,Legacy":    `{"address":"ipmi://b","bootMode":"bios"}`,
		"name,bmc_console,bmc_boot_mode\na,ipmi://b,EFI":   `{"console":"ipmi://b","bootMode":"uefi"}`,
		"name,ipmi_address,bmc_address\na,b,c":             "name this column bmc_console",
		"name,bmc_address,ipmi_port\na,b,623":              "goes only with an IPMI address",
		"name,ipmi_address,ipmi_port\na,b:624,623":         "has a port too",
		"name,ipmi_address,ipmi_port\na,b,70000":           "from 1 to 65535",
		"name,ipmi_address,ipmi_username,bmc_username\na,": "in the header twice",
	} {
		var got string
		if rows, err := readAll(strings.NewReader(file), CSV, textfile.UTF8); err != nil {
			got = err.Error()
		} else {
			encoded, _ := json.Marshal(rows[0].Host.BMC) // It holds only strings.
			got = string(encoded)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", file, got, want)
		}
	}
}
