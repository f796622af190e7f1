package boot

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestProgressReachesTheHost(t *testing.T) {
	for query, progress := range map[string]lifecycle.ScriptProgress{
		"":                                    {},
		"?phase=copying+files&percent=42":     {Phase: "copying files", Percent: 42},
		"?percent=%2099.5":                    {Percent: 99},
		"?percent=100&phase=d%C3%A9j%C3%A0&x": {Phase: "déjà", Percent: 100},
	} {
		fleet := &fakeFleet{}
		want(t, ask(Options{Fleet: fleet}, http.MethodGet, attemptPath+"progress"+query, ""), http.StatusOK, "")
		if progress.Token = "t0ken"; fleet.message != progress {
			t.Errorf("%s: the host got %+v", query, fleet.message)
		}
	}
}

func TestBadProgressIsRefused(t *testing.T) {
	const badPercent = "percent must be a number from 0 to 100\n"
	for query, why := range map[string]string{
		"percent=101": badPercent, "percent=-1": badPercent, "percent=NaN": badPercent, "percent=half": badPercent,
		"phase=" + strings.Repeat("x", 65): "phase may have at most 64 bytes\n",
	} {
		want(t, ask(Options{Fleet: &fakeFleet{}}, http.MethodGet, attemptPath+"progress?"+query, ""),
			http.StatusBadRequest, why)
	}
}
