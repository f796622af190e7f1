package actors

import (
	"testing"

	"example.com/reeve/actors/spec"
)

func TestTheIndexTellsEveryOctetApart(t *testing.T) {
	macs := []spec.MAC{
		"02:00:00:00:00:00", "12:00:00:00:00:00", "02:a0:00:00:00:00", "02:00:0a:00:00:00", "02:00:00:ff:00:00",
		"02:00:00:00:01:00", "02:00:00:00:00:01", "02:00:00:00:00:10",
	}
	var index macIndex
	for _, mac := range macs {
		index.replace(&mailbox{name: string(mac)}, nil, []spec.MAC{mac})
	}
	for _, mac := range macs {
		if box := index.find(mac); box == nil || box.name != string(mac) {
			t.Errorf("%s finds %+v", mac, box)
		}
	}
	for _, other := range []spec.MAC{"", "02-00-00-00-00-00", "02:00:00:00:00:zz", "02:00:00:00:00:02"} {
		if box := index.find(other); box != nil {
			t.Errorf("%q finds %s", other, box.name)
		}
	}
}
