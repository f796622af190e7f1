//go:build e2e

package terraform

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// silent installs an OS that never phones home, so an apply waits until the test accepts the instance.
var silent = sim.Script{NoPhoneHome: true}

// through puts a proxy before the API. Where drop is true of a request, Reeve's answer to it is lost.
func (s *site) through(f *folder, drop func(*http.Request) bool) {
	api, err := url.Parse(s.APIURL)
	must(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(api)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if drop(r) {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	s.t.Cleanup(proxy.Close)
	f.setenv("REEVE_SERVER", proxy.URL)
}

// applyUntilWaiting starts an apply, and returns once the provider waits for an instance.
func (s *site) applyUntilWaiting(f *folder) *process {
	s.t.Helper()
	var waiting sync.Map
	s.through(f, func(r *http.Request) bool {
		waiting.LoadOrStore(r.URL.Query().Has("wait"), true)
		return false
	})
	p := f.start(applying...)
	rig.Eventually(s.t, "the provider to wait", func() bool {
		_, waits := waiting.Load(true)
		return waits
	})
	return p
}

// accept makes the one instance Ready, which must still be the one that it was.
func (s *site) accept(f *folder, p *process, id string) {
	s.t.Helper()
	s.reeve("instance", "accept", id)
	f.finish(p, 0, "0 destroyed")
	ready := s.onlyInstance()
	expect(s.t, "the instance", ready.ID, id)
	expect(s.t, "the number of its labels", len(ready.Labels), 0)
	kept := f.stored("reeve_instance.web")
	expect(s.t, "the state", kept.Status+kept.get("id")+kept.get("status"), id+string(wire.StatusReady))
	f.expectNoChanges()
}

func TestKilledApplyCarriesOn(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{})
	f := s.folder(webInstance, s.script(silent))
	killed := s.applyUntilWaiting(f)
	must(t, killed.signal(syscall.SIGKILL))
	f.finish(killed, -1)
	rented := s.onlyInstance()
	id := rented.ID

	f.edit("# more", `user_data = "#cloud-config\n"`)
	f.fails(applying, "tofu import reeve_instance.NAME "+id)
	f.edit(`user_data = "#cloud-config\n"`, "lifecycle { create_before_destroy = true }")

	// For all that another folder or workspace can tell, the apply is still running, and will have it in its state.
	s.folder(webInstance, s.script(silent)).fails(applying, "exists, and is not in this state")
	f.run("workspace", "new", "other")
	f.fails(applying, "exists, and is not in this state")
	f.run("workspace", "select", "default")
	s.accept(f, s.applyUntilWaiting(f), id)

	// Once it is in a state, the same order does not take it over as its own replacement.
	f.fails(append(applying, "-replace=reeve_instance.web"), "exists, and is not in this state")
	expect(t, "the instance", s.onlyInstance().ID, id)

	// Nor is it destroyed as the one that it replaces, if its marker has stayed on.
	_, err := s.api.UpdateInstance(t.Context(), id, wire.InstanceChange{Labels: rented.Labels})
	must(t, err)
	f.run(append(applying, "-replace=reeve_instance.web")...)
	expect(t, "the status", s.onlyInstance().Status, wire.StatusReady)

	f.run(destroying...)
	again := s.applyUntilWaiting(f)
	next := s.onlyInstance().ID
	if next == id {
		t.Fatal("the order was answered with the instance that has ended")
	}
	s.accept(f, again, next)
}

// OpenTofu has not yet saved the instance that was finished, and its provider outlives it.
func TestApplyWhoseOpenTofuIsKilledCarriesOn(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{}, sim.Config{})
	f := s.folder(webInstance+`
		provider "reeve" { workspace = "production" }
		resource "reeve_instance" "db" {
		  name       = "db-1"
		  completion = "none"
		}`, s.script(silent))
	f.edit("# more", "depends_on = [reeve_instance.db]")
	var waited sync.Once
	waiting, hungUp := make(chan struct{}), make(chan struct{})
	s.through(f, func(r *http.Request) bool {
		if r.URL.Query().Has("wait") && len(s.instances()) == 2 {
			waited.Do(func() {
				context.AfterFunc(r.Context(), func() { close(hungUp) })
				close(waiting)
			})
		}
		return false
	})
	killed := f.start(applying...)
	t.Cleanup(func() { _ = killed.signal(syscall.SIGKILL) })
	await(t, "the provider to wait", waiting)
	must(t, killed.Process.Kill())
	await(t, "the provider to give up its wait", hungUp)
	f.finish(killed, -1, "reeve_instance.db: Creation complete")

	// The next run of a pipeline may well be in another folder.
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(f.path, moved))
	f.path = moved
	before := s.instances()
	s.reeve("instance", "accept", "web-1")
	f.finish(f.start(applying...), 0, "0 destroyed")
	after := s.instances()
	expect(t, "the number of instances", len(after), 2)
	for i, address := range []string{"reeve_instance.db", "reeve_instance.web"} {
		expect(t, address, f.stored(address).get("id"), before[i].ID)
		expect(t, "the number of its labels", len(after[i].Labels), 0)
	}
}

func await(t *testing.T, what string, closed <-chan struct{}) {
	t.Helper()
	select {
	case <-closed:
	case <-time.After(waitTimeout):
		t.Fatal("gave up waiting for " + what)
	}
}

func TestInterruptedApplyCarriesOn(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{})
	f := s.folder(webInstance, s.script(silent))
	interrupted := s.applyUntilWaiting(f)
	must(t, interrupted.signal(syscall.SIGINT))
	_ = interrupted.Wait() // Its exit code is OpenTofu's business.
	id, kept := s.onlyInstance().ID, f.stored("reeve_instance.web")
	expect(t, "the state", kept.Status+kept.get("id")+kept.get("awaiting_ready"), id+"true")
	expect(t, "the number of its labels", len(s.onlyInstance().Labels), 0)

	// The wait also outlasts a crash of Reeve.
	next := s.applyUntilWaiting(f)
	s.Kill()
	must(t, s.Start(t.Context()))
	s.accept(f, next, id)
}

func TestTimedOutInstanceIsKept(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{})
	f := s.folder(webInstance, s.script(silent))
	f.edit("# more", `timeouts { create = "5s" }`)
	f.fails(applying, "time-out of 5s", "has not become Ready", "Reeve waits for")
	kept := f.stored("reeve_instance.web")
	expect(t, "the state", kept.Status+" "+kept.get("id"), "tainted "+s.onlyInstance().ID)
	f.run(destroying...)
	expect(t, "the number of instances", len(s.instances()), 0)
}

func TestLostAnswersChangeNothingTwice(t *testing.T) {
	s := newSite(t, nil)
	s.freeHosts(sim.Config{}, sim.Config{})
	f := s.folder(webInstance+catalogs, s.script(sim.Script{}), adasKey)
	var dropped sync.Map
	s.through(f, func(r *http.Request) bool {
		_, before := dropped.LoadOrStore(r.Method+r.URL.Path, true)
		return r.Method != http.MethodGet && !before
	})
	f.apply(5, 0, 0)
	expect(t, "the status", s.onlyInstance().Status, wire.StatusReady)
	f.expectNoChanges()
	f.finish(f.start(destroying...), 0, "5 destroyed")
}
