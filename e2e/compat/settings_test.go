//go:build e2e

package compat

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

var unknownSetting = regexp.MustCompile(`unknown setting "(\w+)"`)

// The flags of `reeve serve` are compared with the other commands'. This covers the two other ways to give a setting.
func TestEverySettingOfTheReleaseIsStillAKeyAndAVariable(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		var keys []string
		for _, flag := range helpOf(t, b.released, "serve").flags {
			if flag.name != "--config" && flag.name != "--help" {
				keys = append(keys, strings.ReplaceAll(strings.TrimPrefix(flag.name, "--"), "-", "_"))
			}
		}
		if !slices.Contains(keys, "data_dir") {
			t.Fatalf("the release's settings were not found: %q", keys)
		}
		// The made-up setting stops the start, and shows that an unknown one is reported.
		const madeUp = "zz_made_up"
		var file strings.Builder
		var variables []string
		for _, key := range append(keys, madeUp) {
			fmt.Fprintf(&file, "%s = \"x\"\n", key)
			variables = append(variables, "REEVE_"+strings.ToUpper(key)+"=x")
		}
		for source, environment := range map[string][]string{
			"keys":      {"REEVE_CONFIG=" + writeFile(t, "reeve.toml", file.String())},
			"variables": variables,
		} {
			serve := exec.CommandContext(t.Context(), b.current, "serve")
			serve.Dir, serve.Env = t.TempDir(), append(rig.CleanEnvironment(), environment...)
			out, err := serve.CombinedOutput()
			var unknown []string
			for _, match := range unknownSetting.FindAllStringSubmatch(string(out), -1) {
				unknown = append(unknown, match[1])
			}
			if err == nil || !slices.Equal(unknown, []string{madeUp}) {
				t.Errorf("the %s %q are unknown, and only %s should be: %v\n%s", source, unknown, madeUp, err, out)
			}
		}
	})
}
