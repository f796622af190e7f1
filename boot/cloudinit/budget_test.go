package cloudinit

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/e2e/resources"
)

// Work is bounded by allocations, which do not depend on the machine. The bound on CPU time is wide enough
// for the race detector on a busy machine, and is there for work that is quadratic and allocates nothing.
const (
	mostForRefusal  = 16 << 20
	mostForAnyInput = 192 << 20
	mostCPU         = 15 * time.Second
)

func within(t *testing.T, mostBytes int, work func()) {
	t.Helper()
	if bytes, cpu := resources.UsedBy(t, work); bytes > mostBytes || cpu > mostCPU {
		t.Errorf("allocated %d bytes in %v, want at most %d in %v", bytes, cpu, mostBytes, mostCPU)
	}
}

func wantCheapRefusal(t *testing.T, userData, network, field, limit string) {
	t.Helper()
	var err error
	within(t, mostForRefusal, func() { err = Check(userData, network, true) })
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Field != field || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %v, want a refusal of %s with %q", err, field, limit)
	}
}

func TestUserDataPastALimitIsRefusedCheaplyAndServedAsWritten(t *testing.T) {
	for name, input := range userDataPastLimits() {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, input.text, "", FieldUserData, input.limit)
			var got string
			within(t, mostForRefusal, func() { got = served(t, Seed{UserData: input.text, PhoneHome: true}, UserData) })
			if got != input.text {
				t.Error("what an earlier release stored is not served as written")
			}
		})
	}
}

func TestNetworkConfigPastALimitIsRefusedCheaplyAndLeftOutOfUserData(t *testing.T) {
	for name, input := range networkConfigsPastLimits() {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, "", input.text, FieldNetworkConfig, input.limit)
			seed := Seed{UserData: plainAutoinstall, NetworkConfig: input.text}
			if served(t, seed, UserData) != plainAutoinstall || seed.ServedNetworkConfig() != input.text {
				t.Error("what an earlier release stored is not served as written")
			}
		})
	}
}

func TestStoredYAMLPastALimitPhonesHomeUnlessTheInstallerWouldCall(t *testing.T) {
	items := nested(1, repeat("a,", maxValues))
	for userData, want := range map[string]string{
		configStart + "x: " + items: wantModule,
		ownCall + "x: " + items:     phoneHomeScript(testURL),
	} {
		if got := served(t, Seed{UserData: userData, PhoneHome: true}, VendorData); got != want {
			t.Errorf("vendor-data:\n%s\nwant:\n%s", got, want)
		}
	}
	_, err := Seed{UserData: installStart + items, PhoneHome: true}.Prepare().VendorData(testURL)
	if !errors.Is(err, errValues) {
		t.Errorf("under autoinstall: %v", err)
	}
}

func TestInputWithinTheLimitsIsAccepted(t *testing.T) {
	for name, userData := range realUserData() {
		if err := Check(userData, "", true); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, network := range costlyNetworkConfigs() {
		if err := Check("", network, true); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheLargestDocumentsFitTogether(t *testing.T) {
	seed := Seed{
		UserData: costlyUserData()["indented"], NetworkConfig: costlyNetworkConfigs()["indented"], PhoneHome: true,
	}
	if size := len(served(t, seed, UserData)); size < maxRewritten*3/2 || size > MaxServed {
		t.Errorf("%d bytes, want a little less than %d", size, MaxServed)
	}
}

func TestOnlyWhatCostsLittleIsSmall(t *testing.T) {
	for name, c := range map[string]struct {
		seed  Seed
		small bool
	}{
		"nothing":       {Seed{}, true},
		"Terraform's":   {Seed{UserData: encoded(packed(message("X: y", ownCall+"#"+repeat("x", 15_000))))}, true},
		"autoinstall":   {Seed{UserData: installStart + nested(1, repeat("a,", 500)), NetworkConfig: networkV2}, true},
		"invalid":       {Seed{UserData: configStart + "["}, true},
		"long":          {Seed{UserData: repeat("x", MaxSmallSeed+1)}, false},
		"packed":        {Seed{UserData: encoded(packed(configStart + repeat(" ", 100_000)))}, false},
		"many values":   {Seed{UserData: installStart + nested(1, repeat("a,", 2000))}, false},
		"many parts":    {Seed{UserData: manyParts(100, "", "")}, false},
		"grows":         {Seed{UserData: installStart + nested(90, repeat("a,", 500))}, false},
		"large network": {Seed{UserData: plainAutoinstall, NetworkConfig: networkV2 + repeat("a:\n", 500)}, false},
	} {
		c.seed.PhoneHome = true
		if small := c.seed.PrepareSmall() != nil; small != c.small {
			t.Errorf("%s: small = %v", name, small)
		}
	}
}

func TestTheCallIsEncodedWithUserDataThatNeedsBase64(t *testing.T) {
	for padding := range 9 {
		url := testURL + repeat("x", padding%3)
		seed := Seed{UserData: installStart + "é" + repeat("x", padding/3), PhoneHome: true}
		want := strings.Join(seed.Prepare().UserData(url), "")
		seed.NetworkConfig = networkV1
		_, part, _ := strings.Cut(strings.Join(seed.Prepare().UserData(url), ""), "base64\n\n")
		part, _, _ = strings.Cut(part, "--")
		got, err := base64.StdEncoding.DecodeString(part)
		if err != nil || strings.NewReplacer("  \n", "\n", " \n", "\n").Replace(string(got)) != want {
			t.Errorf("%v:\n%s\nwant:\n%s", err, got, want)
		}
	}
}

func TestAByteOrderMarkInsideYAMLIsKept(t *testing.T) {
	for offset := range 512 {
		value := repeat("x", offset) + byteOrderMark
		root, err := parse("a: "+value+"\nbb: c\n", &fullBudget().values)
		if err != nil || lookup(root, "a").Value != value || lookup(root, "bb") == nil {
			t.Fatalf("after %d bytes: %v", offset, err)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	run := func(name, userData, network string) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			_, cpu := resources.UsedBy(b, func() {
				for b.Loop() {
					if err := Check(userData, network, true); (err != nil) != strings.HasPrefix(name, "refused/") {
						b.Fatalf("got %v", err)
					}
				}
			})
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	refused, ordinary, costly := userDataPastLimits(), realUserData(), costlyUserData()
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		run("refused/"+name, refused[name].text, "")
	}
	for _, name := range slices.Sorted(maps.Keys(ordinary)) {
		run("real/"+name, ordinary[name], "")
	}
	for _, name := range slices.Sorted(maps.Keys(costly)) {
		run("costly/"+name, costly[name], "")
	}
	run("refused/a late mistake", costly["addresses"]+"[", costlyNetworkConfigs()["keys"])
	run("costly/with a network config", costly["empty lists"], costlyNetworkConfigs()["keys"])
}
