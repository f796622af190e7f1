package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

func TestPoolsAndRequirementsReachTheServer(t *testing.T) {
	var sent []string
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, strings.TrimSpace(strings.TrimPrefix(r.URL.String(), wire.BasePath)+" "+string(body)))
		answer(w, http.StatusOK, struct{}{})
	})
	for line, want := range map[string]string{
		"tenant create a":                          `/tenants {"name":"a"}`,
		"tenant create a --pools=":                 `/tenants {"name":"a","pools":[]}`,
		"tenant update a --pools=":                 `/tenants/a/pools {"pools":[]}`,
		"tenant update a --pools x,y":              `/tenants/a/pools {"pools":["x","y"]}`,
		"tenant update a --pools x --host-quota 1": `/tenants/a/pools {"pools":["x"]}; /tenants/a/quota {"hostQuota":1}`,
		"instance create a --pool x --require gpus=8 --require cpuModel~a,b": `/instances ` +
			`{"name":"a","pool":"x","requires":["gpus=8","cpuModel~a,b"]}`,
		"capacity --tenant a --pool x --require gpus>1 --require nics>1": `/capacity` +
			`?limit=2000&pool=x&requires=gpus%3E1&requires=nics%3E1&tenant=a`,
	} {
		sent = nil
		if printed, code := reeve("", line); code != 0 || strings.Join(sent, "; ") != want {
			t.Errorf("%s sent %q, want %s; exit code %d: %s", line, sent, want, code, printed)
		}
	}
	if printed, code := reeve("", "tenant update a"); code != exitUsage || !strings.Contains(printed, "--pools") {
		t.Errorf("an update of nothing gives exit code %d: %s", code, printed)
	}
}

func TestCapacityTellsUnknownFromNone(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, wire.Capacity{QuotaLeft: new(1), List: wire.List[wire.FreeHosts]{Items: []wire.FreeHosts{
			{Pool: "a", Count: 1}, {Pool: "a", Count: 2, GPUs: new(0)}, {Pool: "a", Count: 3, GPUs: new(8), GPUModel: "H100"},
		}}})
	})
	const want = `POOL   FREE   ARCH   CORES   MEMORY-GIB   DISKS   DISK-GIB   GPUS   GPU-MODEL
a      3      -      -       -            -       -          8      H100
a      2      -      -       -            -       -          0      -
a      1      -      -       -            -       -          -      -
The quota leaves room for 1 more host.
`
	if printed, _ := reeve("", "capacity"); printed != want {
		t.Errorf("got\n%s", printed)
	}
}
