//go:build e2e

package multinode

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"example.com/reeve/api/wire"
)

// The keys in [Site.Counts] of what only a site with consoles does.
const (
	ownRecordings = "recordings that show their tenant's system"
	ipmiCommands  = "BMC commands in IPMI"
)

// systemName matches what a tenant calls its systems and instances: its own name, and the number of a call.
var systemName = regexp.MustCompile(`\b(w\d+)-(\d+)(\n?)`)

// expectOwnRecording reads the instance's console log, which may name no system from before that instance.
func (w *tenant) expectOwnRecording() {
	if !w.hasConsole[w.instance.Host] {
		return
	}
	log, err := Insist(w.Site, "console-log", func(ctx context.Context) (string, error) {
		return w.API.InstanceConsoleLog(ctx, w.instance.ID)
	})
	if err != nil {
		w.t.Errorf("reading the console log of %s: %v", w.instance.ID, err)
	}
	if other := othersSystem(log, w.instance); other != "" {
		w.t.Errorf("the console log of %s on %s names %s:\n%s", w.instance.Name, w.instance.Host, other, log)
	}
	if strings.Contains(log, w.os) {
		w.Count(ownRecordings)
	}
}

func othersSystem(log string, instance wire.Instance) string {
	own := systemName.FindStringSubmatch(instance.Name)
	created, _ := strconv.Atoi(own[2]) // The pattern admits only digits.
	for _, named := range systemName.FindAllStringSubmatch(log, -1) {
		call, _ := strconv.Atoi(named[2])
		// A number at the end of a line may have been cut short by the loss of a session.
		if named[1] != own[1] || call < created && named[3] == "" {
			return strings.TrimSpace(named[0])
		}
	}
	return ""
}
