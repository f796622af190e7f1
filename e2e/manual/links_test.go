package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN_ -]`)
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// pageInSource is a page as a comment, a message or an alert rule names it.
	pageInSource = regexp.MustCompile(`\bdocs/[\w-]+\.md(?:#[\w-]+)?`)
	sourceFile   = regexp.MustCompile(`\.(go|js|html|json|yaml|toml|sh|service|conf)$`)
)

func TestEveryLinkAndAnchorExists(t *testing.T) {
	for _, broken := range brokenLinks(t, os.DirFS("../..")) {
		t.Error(broken)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const page = "docs/" + "a.md" // In one piece, it would be a broken link of this file.
	got := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: fmt.Appendf(nil, "[a](%[1]s#whats-host-add) [b](%[1]s#comment) [c](https://x.example)", page)},
		page:        {Data: []byte("# What's `host add`?\n```sh\n# comment\n```\n[a](../README.md) [b](#none) [c](b.md)")},
		"main.go":   {Data: fmt.Appendf(nil, "// See %[1]s, and %[1]s#gone.", page)},
	})
	want := []string{
		"README.md: " + page + " has no heading #comment",
		page + ": " + page + " has no heading #none",
		page + ": there is no " + path.Join("docs", "b.md"),
		"main.go: " + page + " has no heading #gone",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	checkout := os.DirFS("../..")
	pages, err := fs.Glob(checkout, "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	_, table, _ := strings.Cut(readText(t, checkout, "README.md"), "\n## Manual\n")
	for _, page := range pages {
		if !strings.Contains(table, "("+page) {
			t.Errorf("the README's table lacks %s", page)
		}
	}
}

// brokenLinks describes each link of a Markdown file, and each mention of a page in source, that leads nowhere.
func brokenLinks(t *testing.T, checkout fs.FS) (broken []string) {
	t.Helper()
	check := func(from, folder, link string) {
		file, anchor, _ := strings.Cut(link, "#")
		target := from
		if file != "" {
			target = path.Join(folder, file)
		}
		if _, err := fs.Stat(checkout, target); err != nil {
			broken = append(broken, from+": there is no "+target)
		} else if anchor != "" && !slices.Contains(anchors(readText(t, checkout, target)), anchor) {
			broken = append(broken, from+": "+target+" has no heading #"+anchor)
		}
	}
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "dist" || name != "." && strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(name, ".md"):
			prose := codeBlock.ReplaceAllString(readText(t, checkout, name), "")
			for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
				if !strings.Contains(link[1], "://") {
					check(name, path.Dir(name), link[1])
				}
			}
		case sourceFile.MatchString(name):
			for _, link := range pageInSource.FindAllString(readText(t, checkout, name), -1) {
				check(name, ".", link)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

// anchors gives the anchor of each heading, as GitHub makes them.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func readText(t *testing.T, checkout fs.FS, name string) string {
	t.Helper()
	text, err := fs.ReadFile(checkout, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
