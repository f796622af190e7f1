package cloudinit

import (
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// The fuzzer is slow on long inputs, and would never find a long regular one. So each input has a middle
// that is repeated, as far as the size limit allows, and the faults are a few bytes each.
func stretched(start, middle, end string, times uint16, limit int) string {
	room := max(limit-len(start)-len(end), 0)
	return start + repeat(middle, min(int(times), room/max(len(middle), 1))) + end
}

var yamlSamples = []string{
	"a: b\n  c # d\n? e\n: - f\n  - &g !!str 'h''i'\n*g : \"j\\\"\n  k\"\n",
	"a: |2-\n    [b\n  c\nd: >\n\n   {e\n  # f\ng: [h, i: j, ? k, {l, m: n}, \"o\":p]\n",
	"a:\r\n- b:\r\n  - |\r\n   c\r\n  - d\u0085e: &x {<<: *x}\n",
	"a: 'b\u2028c'\n[d]: !<e> \"\\x01\ufeff🙂\"\nf: g\n\n  h\n",
}

func FuzzUserData(f *testing.F) {
	const plain, base64Gzip, gzipPart = 0, 1, 2
	add := func(start, middle, end string, times uint16, wrapping uint8) {
		f.Add(start, middle, end, times, wrapping, true)
	}
	add(installStart+repeat("[", 9000), "a,a,", repeat("]", 9000), 50_000, plain)
	add(installStart+repeat("[", 90), "é,", repeat("]", 90), 4000, plain)
	add(installStart+"\n  ", "- ", "a", 9000, base64Gzip)
	add(configStart+"a:\n   b: c\n", "#\n #\n", "", 60_000, gzipPart)
	add(configStart+"%TAG !a! bbbb\n---\nautoinstall:\n  x: [", "!a!a ,", "]", 9, plain)
	add(archiveStart+"- content: &a \"#!/bin/sh\\n\"\n", "- content: *a\n", "", 9, plain)
	add(strings.TrimSuffix(message("X: y", ownCall), "--b--\n"), "--b\n\n"+vendorOff, "--b--\n", 2, base64Gzip)
	add("## template: jinja\n"+configStart, "cloud_final_modules: [scripts-user]\n", "", 1, gzipPart)
	add(configStart+"autoinstall:\n  user-data: {phone_home: {}, runcmd: [", "a,", "]}\n", 1, plain)
	add("d-i a/b c\n", "packages: []\n", "", 1, base64Gzip)
	for _, sample := range yamlSamples {
		add(installStart+"y\n", sample, "", 1, plain)
	}
	f.Fuzz(func(t *testing.T, start, middle, end string, times uint16, wrapping uint8, phoneHome bool) {
		userData := stretched(start, middle, end, times, MaxUserData)
		switch wrapping {
		case base64Gzip:
			userData = encoded(packed(userData))
		case gzipPart:
			userData = gzipped(stretched(start, middle, end, times, maxUnpacked))
		}
		var err error
		within(t, mostForAnyInput, func() { err = Check(userData, "", phoneHome) })
		for _, network := range []string{networkV1, networkV2} {
			checkServing(t, Seed{UserData: userData, NetworkConfig: network, PhoneHome: phoneHome}, err)
		}
	})
}

func FuzzNetworkConfig(f *testing.F) {
	f.Add(networkV2+"x: "+repeat("[", 9000), "a,", repeat("]", 9000), uint16(20_000))
	f.Add(networkV1+"x: "+repeat("[", 15), "a,", repeat("]", 15), uint16(7700))
	f.Add(networkV1+"x: '", `\`, "\n\n '\n", uint16(65_000))
	f.Add("%TAG !a! bbbb\n---\n"+networkV2+"x: [", "!a!a ,", "]", uint16(9))
	f.Add("network:\n  version: &v 2\n", "  x: *v\n", "", uint16(1))
	f.Add("&r\n&k network:\n  version: 2\n", "  x: [*r, *k]\n", "", uint16(1))
	for _, sample := range yamlSamples {
		f.Add(networkV2, sample, "", uint16(1))
	}
	f.Fuzz(func(t *testing.T, start, middle, end string, times uint16) {
		network := stretched(start, middle, end, times, MaxNetworkConfig)
		var err error
		within(t, mostForRefusal, func() { err = Check("", network, true) })
		checkServing(t, Seed{UserData: plainAutoinstall, NetworkConfig: network, PhoneHome: true}, err)
		checkServing(t, Seed{UserData: "## template: jinja\n" + plainAutoinstall, NetworkConfig: network}, err)
	})
}

// checkServing bounds the serving of any seed, since an earlier release may have stored one that Check refuses.
func checkServing(t *testing.T, seed Seed, refusal error) {
	t.Helper()
	if refusal != nil && len(refusal.Error()) > 500 {
		t.Errorf("a refusal of %d bytes", len(refusal.Error()))
	}
	var prepared, small *Prepared
	within(t, mostForAnyInput, func() { prepared = seed.Prepare() })
	within(t, mostForRefusal/2, func() { small = seed.PrepareSmall() })
	user := strings.Join(prepared.UserData(testURL), "")
	if len(user) > max(MaxServed, seed.Size()) {
		t.Errorf("served as %d bytes", len(user))
	}
	if small != nil && (small.Size() > MaxSmallServed || strings.Join(small.UserData(testURL), "") != user) {
		t.Errorf("as a small seed it is another text, or too large at %d bytes", small.Size())
	}
	if refusal != nil {
		return
	}
	docs, err := seed.documents(fullBudget())
	if err != nil {
		t.Fatalf("accepted, but cannot be served: %v", err)
	}
	if (docs.user.call != nil) == (docs.vendor.call != nil) && seed.PhoneHome {
		t.Error("no call, or two")
	}
	// What Reeve adds may go past the limits on a tenant's text.
	b := fullBudget()
	b.values.left, b.unpacked.left, b.parts.left = 3*maxValues, 4*MaxServed, 2*maxParts
	found, err := analyzeUserData(user, b)
	if err != nil && !errors.Is(err, errPartsTooDeep) || found.pastLimit != nil {
		t.Fatalf("what is served does not parse: %v, %v\n%.2000s", err, found.pastLimit, user)
	}
}

// FuzzMeasure compares the two estimates on which the budget rests with what the library does.
func FuzzMeasure(f *testing.F) {
	for _, sample := range yamlSamples {
		f.Add(sample)
	}
	f.Add("%YAML 1.1\n--- |\n a\n...\n--- [b]\n")
	f.Fuzz(func(t *testing.T, text string) { checkEstimates(t, text) })
}

func TestEstimatesHoldForAnyOrderOfTokens(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"a", "a: ", "- ", "? ", ": ", ":", "-", "\n", "\n ", "\n  ", "\n   ", " ", "\t",
		"[", "]", "{", "}", ",", "[a,a,a,a]", "'", `"`, `\`, "#", " #", "|", ">-", "|1", "|+2", "&x ", "*x", "!t ", "---",
		"\r\n", "\u2028", "é", "%"})
	rapid.Check(t, func(t *rapid.T) {
		checkEstimates(t, strings.Join(rapid.SliceOfN(tokens, 0, 16).Draw(t, "tokens"), ""))
	})
}

func checkEstimates(t rapid.TB, text string) {
	if !utf8.ValidString(text) {
		return
	}
	text = strings.ReplaceAll(text, byteOrderMark, markStandIn)
	size := measure(text, maxValues)
	if size.values > maxValues || size.depth > maxDepth {
		return
	}
	nodes, depth := 0, 0
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			depth = size.depth // the library has not shown all of it
			break
		}
		root := doc.Content[0]
		walk(root, func(*yaml.Node) { nodes++ })
		depth = max(depth, depthOf(root)+1)
		most := len(configStart) + writtenSize(root, 0)
		if written, _ := cloudConfig(root); len(written) > most {
			t.Errorf("written as %d bytes, and charged %d:\n%s", len(written), most, written)
		}
	}
	if size.values < nodes || size.depth > depth {
		t.Errorf("measured %+v, and the library has %d nodes, %d deep", size, nodes, depth)
	}
}
