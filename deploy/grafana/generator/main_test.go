package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	for _, board := range boards() {
		want, err := board.render()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(board.path()); err != nil || string(got) != string(want) {
			t.Errorf("%s is stale or unreadable (%v): run `make generate`", board.path(), err)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(folder, "*.json")); len(files) != len(boards()) {
		t.Errorf("%d dashboards are generated, and the folder holds %v", len(boards()), files)
	}
}
