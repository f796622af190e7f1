package spec_test

import (
	"net"
	"slices"
	"testing"

	"example.com/reeve/actors/spec"
)

var (
	macSpellings = []string{"02:0a:5e:10:00:01", "02-0A-5E-10-00-01", "020a.5e10.0001", "020a5e100001",
		" 02 0a 5e 10 00 01\n",
		"02%3A0a%3a5e%3A10%3A00%3A01", "01-02-0a-5e-10-00-01", "2:a:5e:10:0:1", "020a5e-100001"}
	notMACs = []string{"", "02:0a:5e:10:00", "02:0a:5e:10:00:01:02", "02:0a-5e:10:00:01", "02:0a:5e:10:00:0g",
		"20a5e100001",
		"020:a5e:100:001", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff", "02:0a:5e:10::01", "Not Available"}
)

func TestParseMAC(t *testing.T) {
	for _, text := range macSpellings {
		if mac, err := spec.ParseMAC(text); mac != "02:0a:5e:10:00:01" {
			t.Errorf("%q gives %q, %v", text, mac, err)
		}
	}
	for _, text := range notMACs {
		if mac, err := spec.ParseMAC(text); err == nil {
			t.Errorf("%q is read as %s", text, mac)
		}
	}
}

func FuzzParseMAC(f *testing.F) {
	for _, text := range slices.Concat(macSpellings, notMACs) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mac, err := spec.ParseMAC(text)
		if err != nil {
			return
		}
		if address, err := net.ParseMAC(string(mac)); err != nil || len(address) != 6 || address.String() != string(mac) {
			t.Fatalf("%q gives %q, which is not the one spelling", text, mac)
		}
		if again, _ := spec.ParseMAC(string(mac)); again != mac {
			t.Fatalf("%q gives %q, and that gives %q", text, mac, again)
		}
		if address, err := net.ParseMAC(text); err == nil && address.String() != string(mac) {
			t.Fatalf("%q gives %q, and the standard library reads %s", text, mac, address)
		}
	})
}
