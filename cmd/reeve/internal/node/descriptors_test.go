package node

import "testing"

func TestThePartsFitTheLimitAndNoneIsEmpty(t *testing.T) {
	// The runtime may leave the soft limit one below the hard one.
	for limit := minDescriptors - 1; limit <= ampleDescriptors; limit++ {
		d := splitDescriptors(limit)
		if d.api+d.boot+d.downloads+d.tftp+2*d.bmcs+d.consoles+d.peers+reservedDescriptors > limit ||
			min(d.api, d.boot, d.bmcs) < 16 || min(d.downloads, d.tftp, d.consoles, d.peers) < 2 {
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
