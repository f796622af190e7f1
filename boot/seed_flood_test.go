package boot

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/cloudinit"
)

const smallScript = "#!/bin/sh\ntrue\n"

// seedSite is the seed route over hosts whose user data follows from their names.
type seedSite struct {
	Fleet
	*seeds
	router        *gin.Engine
	userDataOf    func(host string) string
	asked         atomic.Int32
	preparedLarge atomic.Int32
}

func newSeedSite(userDataOf func(host string) string) *seedSite {
	gin.SetMode(gin.ReleaseMode)
	s := &seedSite{seeds: newSeeds(), router: gin.New(), userDataOf: userDataOf}
	s.large.prepare = func(seed cloudinit.Seed) *cloudinit.Prepared {
		s.preparedLarge.Add(1)
		return seed.Prepare()
	}
	h := &handler{Options: Options{Fleet: s}, seeds: s.seeds}
	s.router.GET(attemptRoute+seedFolder+":document", h.seed)
	return s
}

// Seed gives each request a copy of its own, as it does when another node owns the host.
func (s *seedSite) Seed(_ context.Context, host string, token spec.Secret) (lifecycle.Seed, error) {
	s.asked.Add(1)
	switch {
	case token != "t0ken":
		return lifecycle.Seed{}, &spec.RequestError{Code: spec.CodeStaleToken}
	case host == "ordinary":
		return lifecycle.Seed{UserData: smallScript, PhoneHome: true}, nil
	}
	// A host's first letter names its tenant.
	return lifecycle.Seed{
		UserData: spec.Secret(strings.Clone(s.userDataOf(host))), PhoneHome: true, Tenant: host[:1],
	}, nil
}

func (s *seedSite) request(w http.ResponseWriter, host, token string) {
	s.router.ServeHTTP(w, httptest.NewRequest(http.MethodGet, attemptsPath+host+"/"+token+"/cloud-init/user-data", nil))
}

func (s *seedSite) get(host string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.request(reply, host, "t0ken")
	return reply
}

func (s *seedSite) wantOrdinaryHostServedAtOnce(t *testing.T) {
	t.Helper()
	began := time.Now()
	want(t, s.get("ordinary"), http.StatusOK, smallScript)
	if waited := time.Since(began); waited > 0 {
		t.Errorf("an ordinary host waited %v", waited)
	}
}

func (s *seedSite) wantNothingKept(t *testing.T) {
	t.Helper()
	time.Sleep(2 * seedKeptFor)
	synctest.Wait()
	if s.small.size != 0 || s.large.size != 0 || len(s.small.entries)+len(s.large.entries)+len(s.pacer.shares) > 0 {
		t.Errorf("kept %d and %d bytes of seeds, and %d attempts", s.small.size, s.large.size, len(s.pacer.shares))
	}
}

// unreadReply takes a status, and none of the body until hangUp is closed.
type unreadReply struct {
	*httptest.ResponseRecorder
	hangUp <-chan struct{}
}

func (r unreadReply) WriteString(text string) (int, error) {
	if text != "" && r.Code == http.StatusOK {
		<-r.hangUp
	}
	return len(text), nil
}

func largeScript(host string) string { return "#!/bin/sh\n# " + host + strings.Repeat("x", 250_000) }

func liveHeap() int {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}

func TestABatchSharesOnePreparationAndEachMachineGetsItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		userData := "#cloud-config\nautoinstall:\n  packages:\n" + strings.Repeat("  - package\n", 3000)
		site := newSeedSite(func(string) string { return userData })
		var machines sync.WaitGroup
		for i := range 1000 {
			machines.Go(func() {
				host := "n" + strconv.Itoa(i)
				reply := site.get(host)
				call := fmt.Sprintf("url: \"http://example.com%s%s/t0ken/phone-home\"\n", attemptsPath, host)
				if body := reply.Body.String(); reply.Code != http.StatusOK || !strings.Contains(body, call) ||
					reply.Header().Get("Content-Length") != strconv.Itoa(len(body)) {
					t.Errorf("%s: %d, headers %v", host, reply.Code, reply.Header())
				}
			})
		}
		machines.Wait()
		if n := site.preparedLarge.Load(); n != 1 {
			t.Errorf("prepared %d times", n)
		}
		site.wantNothingKept(t)
	})
}

func TestRepliesThatAreNeverReadHoldBoundedMemory(t *testing.T) {
	for name, c := range map[string]struct {
		userDataOf func(host string) string
		mostHeap   int
		allServed  bool
	}{
		"of one batch":  {func(string) string { return largeScript("") }, 16 << 20, true},
		"all different": {largeScript, largeSeedMemory + 16<<20, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site, hangUp, before := newSeedSite(c.userDataOf), make(chan struct{}), liveHeap()
				var requests sync.WaitGroup
				var timedOut atomic.Int32
				for i := range 400 {
					requests.Go(func() {
						reply := unreadReply{httptest.NewRecorder(), hangUp}
						if site.request(reply, "n"+strconv.Itoa(i), "t0ken"); reply.Code == http.StatusGatewayTimeout {
							timedOut.Add(1)
						} else if reply.Code != http.StatusOK {
							t.Errorf("status %d", reply.Code)
						}
					})
					synctest.Wait()
				}
				time.Sleep(seedTimeout / 2)
				synctest.Wait()
				if held := liveHeap() - before; held > c.mostHeap {
					t.Errorf("%d bytes are held, want at most %d", held, c.mostHeap)
				}
				site.wantOrdinaryHostServedAtOnce(t)
				want(t, site.get("bystander"), http.StatusOK, c.userDataOf("bystander"))
				time.Sleep(seedTimeout + time.Second)
				close(hangUp)
				requests.Wait()
				if (timedOut.Load() == 0) != c.allServed {
					t.Errorf("%d requests timed out", timedOut.Load())
				}
				want(t, site.get("later"), http.StatusOK, c.userDataOf("later"))
				site.wantNothingKept(t)
			})
		})
	}
}

func TestCostlySeedsArePreparedOneAtATimeAndSmallOnesDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Short enough for a small seed, with too many values.
		site := newSeedSite(func(host string) string {
			return "#cloud-config\n" + host + ": [" + strings.Repeat("a,", 2000) + "]\n"
		})
		const takes = 3 * time.Second
		site.large.prepare = func(seed cloudinit.Seed) *cloudinit.Prepared {
			time.Sleep(takes)
			return seed.Prepare()
		}
		var requests sync.WaitGroup
		var served atomic.Int32
		for i := range 20 {
			requests.Go(func() {
				if site.get("n"+strconv.Itoa(i)).Code == http.StatusOK {
					served.Add(1)
				}
			})
		}
		synctest.Wait()
		site.wantOrdinaryHostServedAtOnce(t)
		requests.Wait()
		// The one that is being prepared at the deadline may still be sent.
		if n, inTime := served.Load(), int32(seedTimeout/takes); n != inTime && n != inTime+1 {
			t.Errorf("%d were prepared within the timeout", n)
		}
		site.wantNothingKept(t)
	})
}

func TestAnotherTenantsCostlySeedWaitsForOnlyOneOfAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, began := newSeedSite(largeScript), time.Now()
		site.large.prepare = func(seed cloudinit.Seed) *cloudinit.Prepared {
			time.Sleep(time.Second)
			return seed.Prepare()
		}
		var flood sync.WaitGroup
		for i := range 50 {
			flood.Go(func() { site.get("n" + strconv.Itoa(i)) })
		}
		synctest.Wait()
		if code, took := site.get("bystander").Code, time.Since(began); code != http.StatusOK || took >= 3*time.Second {
			t.Errorf("status %d after %v", code, took)
		}
		flood.Wait()
	})
}

func TestAFloodFromOneAttemptIsPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lasts = 2 * time.Minute
		site, began := newSeedSite(largeScript), time.Now()
		var flood sync.WaitGroup
		for range 50 {
			flood.Go(func() {
				for time.Since(began) < lasts {
					if code := site.get("n1").Code; code != http.StatusOK && code != http.StatusGatewayTimeout {
						t.Errorf("status %d", code)
					}
				}
			})
		}
		time.Sleep(lasts / 2)
		site.wantOrdinaryHostServedAtOnce(t)
		flood.Wait()
		share := int32((lasts + seedBurst) / seedCost(len(largeScript("n1"))))
		if asked := site.asked.Load(); asked < share/2 || asked > share+3*seedRequestsAtOnce {
			t.Errorf("the host's actor was asked %d times, want about %d", asked, share)
		}
		site.wantNothingKept(t)
	})
}

func TestLargeRepliesShareOneRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const machines = 100
		userData, began := largeScript(""), time.Now()
		site := newSeedSite(func(string) string { return userData })
		var requests sync.WaitGroup
		for i := range machines {
			requests.Go(func() { want(t, site.get("n"+strconv.Itoa(i)), http.StatusOK, userData) })
		}
		synctest.Wait()
		site.wantOrdinaryHostServedAtOnce(t)
		requests.Wait()
		each := time.Duration(len(userData)) * time.Second / largeSeedBytesPerSecond
		if took := time.Since(began); took != machines*each {
			t.Errorf("took %v, want %v", took, machines*each)
		}
	})
}

func TestGuessedTokensTakeNothingFromAHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newSeedSite(nil)
		for i := range 100 {
			site.request(httptest.NewRecorder(), "ordinary", "guess"+strconv.Itoa(i))
		}
		if n := len(site.pacer.shares); n > 0 {
			t.Errorf("%d guesses are remembered", n)
		}
		site.wantOrdinaryHostServedAtOnce(t)
	})
}

func TestIdleSeedsMakeRoomForNewOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newSeedSite(largeScript)
		for i := range 2 * largeSeedMemory / (2 * len(largeScript(""))) {
			if code := site.get("n" + strconv.Itoa(i)).Code; code != http.StatusOK || site.large.size > largeSeedMemory {
				t.Fatalf("seed %d: status %d, with %d bytes kept", i, code, site.large.size)
			}
		}
	})
}
