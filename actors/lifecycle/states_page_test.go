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

const statesPageHead = `# States

<!-- Generated from the rules by "go generate ./actors/lifecycle". Do not edit. -->

Look a state up here to see what Reeve does in it, and where the host can go next. To find a host's state:

"""sh
reeve host list --workflow provisioning   # the hosts that are being installed
reeve host explain r1-n1                  # its state, and what it is waiting for
"""

A host is in one state at a time, and makes no move that is not on this page. The states of one job, such as an install,
are a *workflow*, which holds the host's [power token](power.md#the-power-token) while it runs.

A boot request gets its state's answer unless [something else comes first](provisioning.md#what-a-boot-request-gets).
An instance shows its state's status, but "Terminating" once it is deleted, and never "Ready" without evidence.

## Overview

A box that ends in "/…" is a workflow, drawn in full below. Moves into and out of "Failed" are left to the tables.

`

func statesPage() string {
	var page strings.Builder
	title, text, _ := strings.Cut(statesPageHead, "-->")
	page.WriteString(title + "-->" + strings.ReplaceAll(text, `"`, "`"))
	writeOverview(&page)
	for _, workflow := range Workflows() {
		writeWorkflow(&page, workflow)
	}
	return page.String()
}

func statesOf(workflow Workflow) []State {
	return slices.DeleteFunc(States(), func(state State) bool { return state.Workflow() != workflow })
}

// diagram collects Mermaid's lines, each once.
type diagram []string

func (d *diagram) add(line string) {
	if !slices.Contains(*d, line) {
		*d = append(*d, line)
	}
}

// box declares a box, and gives its id.
func (d *diagram) box(label string) string {
	id := strings.NewReplacer("/", "_", "-", "_", "…", "").Replace(label)
	if id != label {
		d.add(id + " : " + label)
	}
	return id
}

func (d *diagram) writeTo(page *strings.Builder) {
	fmt.Fprintf(page, "```mermaid\nstateDiagram-v2\n    %s\n```\n", strings.Join(*d, "\n    "))
}

func writeOverview(page *strings.Builder) {
	overview := diagram{"direction LR"}
	boxOf := func(state State) string {
		if state.Workflow() == WorkflowNone {
			return overview.box(string(state))
		}
		return overview.box(string(state.Workflow()) + "/…")
	}
	overview.add("[*] --> " + boxOf(Registering))
	for _, state := range States() {
		for _, edge := range state.Edges() {
			if state != Failed && edge.To != Failed && boxOf(state) != boxOf(edge.To) {
				overview.add(boxOf(state) + " --> " + boxOf(edge.To))
			}
		}
	}
	overview.writeTo(page)
}

func writeWorkflow(page *strings.Builder, workflow Workflow) {
	states := statesOf(workflow)
	fmt.Fprintf(page, "\n## Workflow `%s`\n\n", workflow)
	if workflow != WorkflowNone && len(states) > 1 {
		writeSteps(page, workflow)
		page.WriteString("\n")
	}
	page.WriteString("| state | what happens | token holder | instance | a boot request gets |\n|---|---|---|---|---|\n")
	for _, state := range states {
		fmt.Fprintf(page, "| `%s` | %s | %s | `%s` | %s |\n",
			state, state.Summary(), holderInWords(state), state.InstanceStatus(), state.BootAnswer())
	}
	page.WriteString("\n| from | to | when |\n|---|---|---|\n")
	for _, state := range states {
		for _, edge := range state.Edges() {
			fmt.Fprintf(page, "| `%s` | `%s` | %s |\n", state, edge.To, edge.Trigger)
		}
	}
}

// writeSteps draws the moves between one workflow's states, and where others enter it.
func writeSteps(page *strings.Builder, workflow Workflow) {
	var steps diagram
	for _, state := range States() {
		for _, edge := range state.Edges() {
			switch {
			case edge.To.Workflow() != workflow:
			case state.Workflow() == workflow:
				steps.add(steps.box(string(state)) + " --> " + steps.box(string(edge.To)))
			default:
				steps.add("[*] --> " + steps.box(string(edge.To)))
			}
		}
	}
	steps.writeTo(page)
}

func holderInWords(state State) string {
	usual := (&Status{State: state}).Holder()
	afterInstall := (&Status{State: state, Failure: Failure{Cause: ProvisioningFailed}}).Holder()
	if afterInstall != usual {
		return fmt.Sprintf("`%s` after `%s`, else `%s`", afterInstall, ProvisioningFailed, usual)
	}
	return fmt.Sprintf("`%s`", usual)
}
