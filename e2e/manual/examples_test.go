package manual

import "testing"

func TestAnExamplesOutputIsComparedLineByLine(t *testing.T) {
	page := "# Page\n## One\n```console\n$ reeve host \\\nlist\nr1   Ready  2s\nid …\n```\n## Two\n```console\n$ ls\n```\n"
	steps := Steps(Section(page, "One"))
	if len(steps) != 1 || steps[0].Command != "reeve host list" {
		t.Fatalf("got %q", steps)
	}
	for printed, want := range map[string]string{
		"NAME\nr1 Ready 1m40s\nmore\nid 42\n": "",
		"r1 Failed 2s\nid 42\n":               "r1   Ready  2s\n",
		"id 42\nr1 Ready 2s\n":                "id …\n",
	} {
		if got := steps[0].Missing(printed); got != want {
			t.Errorf("%q lacks %q, want %q", printed, got, want)
		}
	}
}
