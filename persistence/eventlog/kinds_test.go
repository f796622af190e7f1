package eventlog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestKindsListsEveryConstant(t *testing.T) {
	constant := regexp.MustCompile(`(?m)^\s*(?:const )?\w+ +(?:lifecycle\.)?EventKind = "(.+)"`)
	var declared []lifecycle.EventKind
	for _, pattern := range []string{"../../actors/lifecycle/*.go", "../*.go", "../*/*.go"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range constant.FindAllSubmatch(source, -1) {
				declared = append(declared, lifecycle.EventKind(match[1]))
			}
		}
	}
	slices.Sort(declared)
	if listed := slices.Sorted(slices.Values(Kinds())); !slices.Equal(listed, declared) {
		t.Errorf("Kinds lists\n%v\nand the constants are\n%v", listed, declared)
	}
}
