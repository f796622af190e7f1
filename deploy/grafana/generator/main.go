// Generator writes the Grafana dashboards in ../dashboards.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

//go:generate go run .

const folder = "../dashboards"

func boards() []board {
	return []board{fleet(), provisioning(), agent(), power(), firmware(), actors()}
}

func main() {
	for _, board := range boards() {
		content, err := board.render()
		if err == nil {
			err = os.WriteFile(board.path(), content, 0o644)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func (b board) path() string { return filepath.Join(folder, b.name+".json") }
