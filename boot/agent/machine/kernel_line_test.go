package machine

import (
	"strings"
	"testing"
)

func TestKernelLine(t *testing.T) {
	for text, want := range map[string][3]string{
		"quiet reeve.url=http://10.0.0.1:8471/a/t=/ BOOTIF=01-AA-bb-cc-dd-ee-01\n": {
			"http://10.0.0.1:8471/a/t=/", "10.0.0.1:8471", "aa:bb:cc:dd:ee:01",
		},
		"reeve.url=https://[fd00::1]/a BOOTIF=01-": {"https://[fd00::1]/a/", "[fd00::1]:443", ""},
		"reeve.url=http://reeve/":                  {"http://reeve/", "reeve:80", ""},
	} {
		if line, err := parseKernelLine(text); err != nil || [3]string{line.url, line.server, line.bootMAC} != want {
			t.Errorf("%q gives %+v and %v", text, line, err)
		}
	}
	for _, text := range []string{"root=/dev/vda", "reeve.url=", "reeve.url=ftp://host/secret", "xreeve.url=http://a/"} {
		if _, err := parseKernelLine(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestOtherPortsCanBeLeftDown(t *testing.T) {
	for argument, want := range map[string]bool{"": false, "reeve.ports=boot": true} {
		if line, err := parseKernelLine("reeve.url=http://reeve/ " + argument); err != nil || line.bootPortOnly != want {
			t.Errorf("%q gives %+v and %v", argument, line, err)
		}
	}
}

func TestOnlyProcessOneMayRun(t *testing.T) {
	if _, err := bootedByReeve(); err == nil || !strings.Contains(err.Error(), "process 1") {
		t.Errorf("got %v", err)
	}
}
