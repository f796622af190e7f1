package cloudinit

import (
	"fmt"
	"strings"
)

const (
	configStart  = "#cloud-config\n"
	installStart = configStart + "autoinstall:\n  version: 1\n  x: "
	archiveStart = "#cloud-config-archive\n"
	networkV1    = "version: 1\nconfig: []\n"
	networkV2    = "version: 2\nethernets: {}\n"
	gzipHeader   = "Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64"
)

var repeat = strings.Repeat

func nested(depth int, inside string) string {
	return repeat("[", depth) + inside + repeat("]", depth) + "\n"
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func manyParts(count int, header, body string) string {
	return message(header, body+repeat("\n--b\n"+header+"\n\n"+body, count-1))
}

// filled repeats a piece until a part has nearly all that may be unpacked.
func filled(start, piece string) string {
	return gzipped(start + repeat(piece, (maxUnpacked-len(start))/len(piece)))
}

type refusedInput struct{ text, limit string }

func userDataPastLimits() map[string]refusedInput {
	const values, depth, unpacked, parts = "limit of 30000 YAML", "limit of 100 deep", "than 1048576", "limit of 1000;"
	const rewritten = "limit of 1048576 bytes when it is written"
	half := configStart + "x: " + nested(1, repeat("a,", maxValues/2))
	return map[string]refusedInput{
		"deep around many items":  {installStart + nested(9000, repeat("a,", 100_000)), depth},
		"deep around a few items": {installStart + nested(2500, repeat("a,", 10_000)), depth},
		"deep block lists":        {installStart + "\n  " + repeat("- ", 9000) + "a\n", depth},
		"deep keys":               {installStart + "\n   " + repeat("? ", 9000) + "a\n", depth},
		"deep by pairs in lists":  {installStart + repeat("[a: ", 60) + repeat("]", 60), depth},
		"many items":              {installStart + nested(1, repeat("a,", 130_000)), values},
		"many keys":               {installStart + "{" + repeat("a,", 130_000) + "}", values},
		"many empty pairs":        {filled(configStart, "?\n"), values},
		"many comments":           {filled(configStart+"a:\n   b: c\n", "#\n #\n"), values},
		"in a second document":    {configStart + "a: b\n---\n" + nested(1, repeat("a,", 130_000)), values},
		"after a Unicode line break": {configStart + "# note\u2028x: " + nested(1, repeat("a,", 130_000)),
			values},
		"after an apostrophe": {configStart + "a: it\n  's\nx: " + nested(1, repeat("a,", 130_000)), values},
		"under base64 and gzip": {encoded(encoded(packed(installStart + nested(1, repeat("a,", 130_000))))),
			values},
		"values over parts": {manyParts(2, "X: y", half), values},
		"values over items": {archiveStart + fmt.Sprintf("- content: &a %q\n- content: *a\n", half), values},
		"a long number":     {filled(configStart+"a: ", "1"), values},
		"many parts":        {manyParts(30_000, "", ""), parts},
		"many gzip parts":   {manyParts(2000, gzipHeader, encoded(packed(""))), parts},
		"many empty items":  {archiveStart + repeat("-\n", 20_000), parts},
		"aliases to a large item": {archiveStart + "- content: &a \"#!/bin/sh\\n" + repeat("x", 150_000) + "\"\n" +
			repeat("- content: *a\n", 7000), unpacked},
		"gzip in undeclared base64": {manyParts(300, "X: y", encoded(packed(repeat("x", MaxUserData)))), unpacked},
		"a long tag prefix": {configStart + "%TAG !a! " + repeat("x", 100_000) + "\n---\nx: " +
			nested(1, repeat("!a!a ,", 20_000)), "limit of 256 bytes"},
		"many directives": {configStart + numbered(15_000, "%%TAG !%d! a\n") + "---\na: b\n", "limit of 256 bytes"},
		"indented output": {installStart + nested(90, repeat("a,", 10_000)), rewritten},
		"output grows by tags": {configStart + "%TAG !a! " + repeat("x", 200) + "\n---\nautoinstall:\n  x: " +
			nested(1, repeat("!a!a ,", 6000)), rewritten},
	}
}

func networkConfigsPastLimits() map[string]refusedInput {
	return map[string]refusedInput{
		"deep":            {networkV2 + "x: " + nested(9000, repeat("a,", 20_000)), "more than 16 deep"},
		"many keys":       {networkV2 + "x: {" + repeat("a,", 30_000) + "}", "limit of 15000 YAML"},
		"indented output": {networkV2 + "x: " + nested(15, repeat("a,", 14_000)), "limit of 327680 bytes"},
		"a long tag prefix": {"%TAG !a! " + repeat("x", 30_000) + "\n---\n" + networkV2 + "x: " +
			nested(1, repeat("!a!a ,", 5000)), "limit of 256 bytes"},
	}
}

// realUserData is as large as people's gets.
func realUserData() map[string]string {
	const deployment = `- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web-%d, labels: {app: web}}
  spec:
    template:
      spec:
        affinity:
          nodeAffinity:
            required:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: zone, operator: In, values: [a, b]}
        containers:
        - name: web
          args: ["--port", "80"] # the default
`
	const brackets = `[[ a, b ]] && {{ [{"c": [1, 2, 3]}, - x: y ? z # [[[[`
	return map[string]string{
		"packages":            configStart + "packages:\n" + numbered(18_000, "- libpkg%d\n"),
		"packages to install": installStart + "y\n  packages:\n" + numbered(16_000, "  - libpkg%d\n"),
		"keys": configStart + "ssh_authorized_keys:\n" +
			numbered(2500, "- ssh-ed25519 "+repeat("A", 68)+" u%d\n"),
		"files": configStart + "write_files:\n" +
			numbered(4000, "- path: /etc/f%d\n  permissions: '0644'\n  content: |\n    on\n"),
		"manifests":              configStart + "manifests:\n" + numbered(500, deployment),
		"manifests to install":   installStart + "\n" + strings.ReplaceAll("\n"+numbered(500, deployment), "\n", "\n  "),
		"a block of brackets":    installStart + "|\n" + repeat("    "+brackets+"\n", 4400),
		"quoted brackets":        installStart + "'" + repeat(brackets+"\n   ", 4400) + "'\n",
		"brackets in commands":   configStart + "runcmd:\n" + repeat("- echo "+repeat("[{,", 40)+"\n", 2000),
		"text that is not ASCII": installStart + "|\n" + repeat("    \ufeffПривет, 世界 🙂\n", 7000),
		"a script":               "#!/bin/bash\n" + repeat(brackets+"\n", 4700),
		"JSON":                   `{"data": ` + nested(200, repeat("1,", 130_000)+"1") + "}",
		"Kickstart":              "text\n%packages\n" + numbered(20_000, "libpkg%d\n") + "%end\n",
		"scripts in parts":       manyParts(300, "Content-Type: text/x-shellscript", "#!/bin/sh\n"+repeat("true\n", 100)),
		"a packed file":          filled(configStart+"write_files:\n- content: |\n", "    "+brackets+"\n"),
	}
}

// costlyUserData is within the limits, and made to be slow or to grow.
func costlyUserData() map[string]string {
	return map[string]string{
		"empty lists":        installStart + nested(1, repeat("[[[[[a]]]]],", 4990)),
		"keys":               installStart + "{" + repeat("a,", 14_950) + "}\n",
		"dates":              installStart + nested(1, repeat("2001-1,", 7400)),
		"addresses":          installStart + nested(1, repeat("1.2.3.4,", 29_900)),
		"indented":           installStart + nested(95, repeat("é,", 4900)),
		"escapes":            installStart + "\"\ufeff" + repeat("x", 260_000) + "\"\n",
		"line breaks":        installStart + nested(95, "'a"+repeat("\n\n a", 60_000)+"'"),
		"aliases":            installStart + "&a0 [a]\n" + numbered(3000, "  k%[1]d: &a0 [*a0, *a0, *a0, *a0]\n"),
		"merge keys":         configStart + "a: &a {" + repeat("a,", 7000) + "}\n" + repeat("<<: *a\n", 7000),
		"a long number":      gzipped(configStart + "a: " + repeat("1", 470_000)),
		"blank lines":        filled(configStart+"a: b", "\n"),
		"comments":           installStart + "\n   " + repeat("- ", 90) + "a\n" + repeat("#\n #\n", 14_000),
		"words in jinja":     filled("## template: jinja\ncloud_final_modules: scripts_vendor ", "a-cc_ "),
		"almost autoinstall": filled("## template: jinja\n", "autoinstall "),
		"white space":        filled("", " "),
		"lines of text":      filled("", "a\n"),
		"base64 of nothing":  filled("", "AAAA"),
		"text in parts":      manyParts(999, gzipHeader, encoded(packed(repeat("a ", 500)))),
		"headers":            numbered(29_000, "H%d:\n") + message("X: y", ""),
		"late headers":       strings.Replace(message("", ""), "\n\n", numbered(29_000, "\nH%d:")+"\n\n", 1),
		"parameters":         message("Content-Type: text/plain"+numbered(22_000, ";a*%d=b"), ""),
		"gzip members":       message(gzipHeader, encoded(repeat(packed(repeat("ab", 20)), 6000))),
		"byte order marks":   configStart + repeat("#"+repeat("\ufeff", 200)+"\n#x: ["+repeat("a,", 5000)+"]\n", 20),
	}
}

// costlyNetworkConfigs are within the limits, and grow the most when they are written into user data.
func costlyNetworkConfigs() map[string]string {
	return map[string]string{
		"VLANs":    networkV2 + "vlans:\n" + numbered(1300, "  v%[1]d: {id: %[1]d, link: bond0, mtu: 9000}\n"),
		"keys":     networkV2 + "x: {" + repeat("a,", 7400) + "}\n",
		"indented": networkV1 + "x: " + nested(15, repeat("a,", 7700)),
		"escapes":  networkV1 + "x: '" + repeat(`\`, 65_000) + "\n\n '\n",
	}
}
