package lifecycle_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "example.com/reeve/actors/lifecycle"
)

var updatePage = flag.Bool("update", false, "write docs/states.md")

const statesPagePath = "../../docs/states.md"

func TestStatesPage(t *testing.T) {
	want := statesPage()
	if *updatePage {
		if err := os.WriteFile(statesPagePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(statesPagePath); err != nil || string(got) != want {
		t.Errorf("docs/states.md is stale (%v); run: go generate ./actors/lifecycle", err)
	}
}

// splitState gives a state's workflow, which is the state itself where it has none, and its step.
func splitState(state State) (workflow, step string) {
	workflow, step, _ = strings.Cut(string(state), "/")
	return workflow, step
}

func statesPage() string {
	var page strings.Builder
	page.WriteString(`# States

<!-- Generated from the rules by "go generate ./actors/lifecycle". Do not edit. -->

A host is in one state at a time, and the state decides who holds its [power token](power.md).
The rules refuse any move that is not on this page.

## Overview

A box that ends in ` + "`/…`" + ` is a workflow, drawn in full below. Moves into and out of ` + "`Failed`" +
		` are left to the table.

`)
	writeOverview(&page)
	var workflows []string
	for _, state := range States() {
		if workflow, step := splitState(state); step != "" && !slices.Contains(workflows, workflow) {
			workflows = append(workflows, workflow)
			fmt.Fprintf(&page, "\n## %s\n\n", workflow)
			writeWorkflow(&page, workflow)
		}
	}
	page.WriteString("\n## Holders and moves\n\n| state | token holder | may be followed by |\n|---|---|---|\n")
	for _, transition := range Transitions() {
		holder := fmt.Sprintf("`%s`", (&Status{State: transition.From}).Holder())
		if transition.From == Failed {
			afterInstall := &Status{State: Failed, Failure: Failure{Cause: ProvisioningFailed}}
			holder = fmt.Sprintf("`%s` after `%s`, else %s", afterInstall.Holder(), ProvisioningFailed, holder)
		}
		var next []string
		for _, to := range transition.To {
			next = append(next, "`"+string(to)+"`")
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", transition.From, holder, strings.Join(next, ", "))
	}
	return page.String()
}

func writeOverview(page *strings.Builder) {
	var lines []string
	add := func(line string) {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, transition := range Transitions() {
		from, step := splitState(transition.From)
		if step != "" {
			add(fmt.Sprintf("%s : %s/…", from, from))
		}
		for _, next := range transition.To {
			if to, _ := splitState(next); from != to && next != Failed && transition.From != Failed {
				add(from + " --> " + to)
			}
		}
	}
	writeDiagram(page, append([]string{"direction LR", "[*] --> " + string(States()[0])}, lines...))
}

// writeWorkflow draws the moves between one workflow's steps, and where other states enter it.
func writeWorkflow(page *strings.Builder, workflow string) {
	var entries, moves []string
	for _, transition := range Transitions() {
		fromWorkflow, from := splitState(transition.From)
		for _, next := range transition.To {
			toWorkflow, to := splitState(next)
			switch {
			case toWorkflow != workflow:
			case fromWorkflow == workflow:
				moves = append(moves, from+" --> "+to)
			case !slices.Contains(entries, "[*] --> "+to):
				entries = append(entries, "[*] --> "+to)
			}
		}
	}
	writeDiagram(page, append(entries, moves...))
}

func writeDiagram(page *strings.Builder, lines []string) {
	fmt.Fprintf(page, "```mermaid\nstateDiagram-v2\n    %s\n```\n", strings.Join(lines, "\n    "))
}
