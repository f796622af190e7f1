package node

import (
	"testing"

	"example.com/reeve/actors/spec"
)

func TestThePartsFitTheLimitAndNoneIsEmpty(t *testing.T) {
	// The runtime may leave the soft limit one below the hard one.
	for limit := minDescriptors - 1; limit <= ampleDescriptors; limit++ {
		d := splitDescriptors(limit)
		if d.api+d.boot+d.downloads+d.tftp+d.redfish+d.ipmi+d.consoles+d.peers+reservedDescriptors > limit ||
			min(d.api, d.boot, d.redfish, d.ipmi) < 16 || min(d.downloads, d.tftp, d.consoles, d.peers) < 2 {
			t.Fatalf("%d is split into %+v", limit, d)
		}
	}
}

func TestTheAdvisedLimitGivesAllThatAnyDoes(t *testing.T) {
	d := splitDescriptors(ampleDescriptors - 1)
	if d != splitDescriptors(1<<20) || d.api*7/8 < 20_000 || d.boot < 8192 {
		t.Errorf("got %+v", d)
	}
}

func TestTheUsualLimitCarriesWhatItIsSaidTo(t *testing.T) {
	d := splitDescriptors(usualDescriptors - 1)
	// Tenants share seven eighths of the API's connections, and one may have seven eighths of those. An eighth of the
	// serial sessions is kept for terminals.
	if streams := d.api * 7 / 8 * 7 / 8; streams <= 8000 || d.boot < 4500 || d.consoles*7/8 < 1000 {
		t.Errorf("%+v carries %d streams", d, streams)
	}
}

func TestEveryDriverHasAShare(t *testing.T) {
	for protocol := range spec.Protocols {
		if splitDescriptors(minDescriptors).bmcSockets()[protocol] == 0 {
			t.Errorf("%s has none, and so no limit", protocol)
		}
	}
}
