//go:build e2e

package process

import (
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
	"example.com/reeve/persistence/private"
)

const rotatedKey = "5d1e8c0f3b7a49e2c6f0918ab34d7e55"

// keyedSite is a running node with a simulated machine, and requests that were made with idempotency keys.
type keyedSite struct {
	*rig.Node
	t       *testing.T
	machine *sim.Machine
	answers map[keyedRequest]string
	powerOn bool
}

type keyedRequest struct{ path, contentType, body string }

// An import's fingerprint is made in two steps, and a tenant's answer has its token.
var keyedRequests = []keyedRequest{
	{"/tenants", "application/json", `{"name": "first"}`},
	{"/hosts/import", "text/csv", "name,mac,bmc_address,bmc_password\nfirst,02:00:00:00:09:01,127.0.0.1:1,pw\n"},
}

func newKeyedSite(t *testing.T, options rig.Options) *keyedSite {
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	s := &keyedSite{Node: rig.Prepare(t, options), t: t, answers: map[keyedRequest]string{}}
	maps.Copy(s.Settings, quickPolls)
	must(t, s.Start(t.Context()))
	s.machine = addMachine(t, s.Node, network, 1)
	for _, request := range keyedRequests {
		status, answer := s.post(request)
		if s.answers[request] = answer; status >= http.StatusMultipleChoices {
			t.Fatal(answer)
		}
	}
	return s
}

func (s *keyedSite) post(r keyedRequest) (status int, answer string) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.APIURL+"/api/v1"+r.path,
		strings.NewReader(r.body))
	must(s.t, err)
	request.Close = true
	request.Header = http.Header{
		"Authorization": {"Bearer " + s.Token()}, "Content-Type": {r.contentType}, "Idempotency-Key": {r.path},
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(text)
}

// expectWorking starts the node, has it log in to the BMC and tell retries from other requests, and stops it.
func (s *keyedSite) expectWorking() {
	t := s.t
	t.Helper()
	must(t, s.Start(t.Context()))
	s.powerOn = !s.powerOn
	power := map[bool]string{true: "On", false: "Off"}[s.powerOn]
	call(t, s.Node, http.MethodPatch, "/hosts/"+s.machine.Name(),
		wire.HostFields{DesiredPowerState: new(strings.ToLower(power))}, nil)
	waitForPower(t, s.Node, s.machine, power)
	for request, first := range s.answers {
		if _, answer := s.post(request); answer != first {
			t.Errorf("a retry gets %s, and not %s", answer, first)
		}
		request.body = strings.ReplaceAll(request.body, "first", "other")
		if _, answer := s.post(request); !strings.Contains(answer, string(wire.CodeKeyReused)) {
			t.Errorf("another request with the same key gets %s", answer)
		}
	}
	must(t, s.Stop(t.Context()))
}

func expectOutput(t *testing.T, cmd *exec.Cmd, succeeds bool, want string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(out), want) || strings.Contains(string(out), rotatedKey) {
		t.Fatalf("%v gives %q, %v; want %q, and no key", cmd.Args[1:], out, err, want)
	}
}

func rotateTo(t *testing.T, n *rig.Node, key string) *exec.Cmd {
	cmd := n.Command(t.Context(), "rotate-key", "--new-key-file", "-")
	cmd.Stdin = strings.NewReader(key + "\n")
	return cmd
}

func retiredKeyFiles(t *testing.T, n *rig.Node) []string {
	names, err := filepath.Glob(filepath.Join(n.DataDir, "secret-key.until-*"))
	must(t, err)
	return names
}

func execute(t *testing.T, url, statements string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statements)
	must(t, err)
}

// These have the database hold a change of key_check, in its statement or in its commit, until the gate is deleted.
const (
	makeGate = `
		CREATE SCHEMA test; CREATE TABLE test.gate AS SELECT;
		CREATE FUNCTION test.wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE EXISTS (SELECT FROM test.gate) LOOP PERFORM pg_sleep(0.02); END LOOP;
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER gate AFTER UPDATE ON site `
	ifKeyChanges = ` FOR EACH ROW WHEN (OLD.key_check <> NEW.key_check) EXECUTE FUNCTION test.wait()`

	holdStatement = makeGate + ifKeyChanges
	holdCommit    = makeGate + `INITIALLY DEFERRED` + ifKeyChanges
	openGate      = `DELETE FROM test.gate`

	countHeld      = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
	countRotations = `SELECT count(*) FROM events WHERE kind = 'secret-key-rotated'`
)

func kill(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	must(t, cmd.Process.Kill())
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		t.Fatalf("it had ended by itself: %v", err)
	}
}

func TestAPrivateSiteGetsARandomKeyAndKeepsTheOldOneForItsBackups(t *testing.T) {
	s := newKeyedSite(t, rig.Options{})
	oldKey, backup := secretKeyOf(t, s.Node), filepath.Join(t.TempDir(), "site.backup")
	cli(t, s.Node, "backup", backup)
	expectOutput(t, s.Command(t.Context(), "rotate-key"), false, "stop it, and run this again")
	// Its lease outlives it.
	s.Kill()

	expectOutput(t, s.Command(t.Context(), "rotate-key"), true, "Earlier backups need the old key")
	second := secretKeyOf(t, s.Node)
	expectOutput(t, rotateTo(t, s.Node, second), false, "the same as secret_key")
	expectOutput(t, rotateTo(t, s.Node, rotatedKey), true, "The new key is in")
	retired := retiredKeyFiles(t, s.Node)
	if len(retired) != 2 || second == oldKey || secretKeyOf(t, s.Node) != rotatedKey+"\n" {
		t.Fatalf("the folder does not have the three keys: %v", retired)
	}
	s.expectWorking()

	expectOutput(t, s.Command(t.Context(), "restore", backup), false, "this backup needs the one in "+retired[0])
	restored := rig.Prepare(t, rig.Options{Settings: map[string]string{"secret_key": rotatedKey}})
	expectOutput(t, restored.Command(t.Context(), "restore", backup), false, "give the key from before that")
	kept, err := os.ReadFile(retired[0])
	must(t, err)
	restored.Settings["secret_key"] = string(kept)
	cli(t, restored, "restore", backup)
	must(t, restored.Start(t.Context()))
	call(t, restored, http.MethodGet, "/hosts/"+s.machine.Name(), nil, nil)
}

func TestAPrivateRotationThatIsKilledIsFinishedByTheNext(t *testing.T) {
	for name, c := range map[string]struct {
		hold      string
		committed bool
	}{
		"before the new key is stored": {hold: holdStatement},
		"in the commit":                {hold: holdCommit},
		"after the commit":             {hold: holdCommit, committed: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newKeyedSite(t, rig.Options{})
			oldKey := secretKeyOf(t, s.Node)
			socket, err := private.OpenSocket(s.DataDir)
			must(t, err)
			defer socket.Close()
			execute(t, socket.URL(), c.hold)
			must(t, s.Stop(t.Context()))

			rotation := s.Command(t.Context(), "rotate-key")
			must(t, rotation.Start())
			rig.Eventually(t, "the rotation is held", func() bool {
				return socket.Ping(t.Context()) == nil && queryNumber(t, socket.URL(), countHeld) > 0
			})
			if c.committed {
				must(t, rotation.Process.Signal(syscall.SIGSTOP))
				execute(t, socket.URL(), openGate)
				rig.Eventually(t, "it is committed", func() bool { return queryNumber(t, socket.URL(), countRotations) > 0 })
			}
			kill(t, rotation)
			must(t, s.WaitDatabaseGone(t.Context()))

			backup, advice := filepath.Join(t.TempDir(), "site.backup"), "run `reeve rotate-key --data-dir "+s.DataDir+"`"
			if c.committed {
				expectRefusal(t, s.Node, advice)
				expectOutput(t, s.Command(t.Context(), "backup", backup), true, advice)
				expectOutput(t, s.Command(t.Context(), "restore", backup), false, "secret-key.next")
				expectOutput(t, rotateTo(t, s.Node, rotatedKey), false, "without --new-key-file")
			} else {
				s.expectWorking()
				must(t, s.Start(t.Context()))
				execute(t, socket.URL(), openGate)
				must(t, s.Stop(t.Context()))
			}
			expectOutput(t, s.Command(t.Context(), "rotate-key"), true, "The new key is in")
			retired := retiredKeyFiles(t, s.Node)
			if len(retired) != 1 || secretKeyOf(t, s.Node) == oldKey {
				t.Fatalf("the key has not been replaced once: %v", retired)
			}
			if kept, err := os.ReadFile(retired[0]); string(kept) != oldKey {
				t.Errorf("the old key is lost: %v", err)
			}
			s.expectWorking()
		})
	}
}

func TestARotationOfAnOwnDatabaseThatIsKilledIsFinishedByTheNext(t *testing.T) {
	url := pgtest.URL(t)
	s := newKeyedSite(t, rig.Options{DatabaseURL: url})
	expectOutput(t, rotateTo(t, s.Node, rotatedKey), false, "stop every node")
	must(t, s.Stop(t.Context()))
	expectOutput(t, s.Command(t.Context(), "rotate-key"), false, "--new-key-file FILE")
	expectOutput(t, s.Command(t.Context(), "rotate-key", rotatedKey), false, "takes no argument")
	expectOutput(t, s.Command(t.Context(), "rotate-key", "--new-key-file", rotatedKey), false, "the name of a file")

	execute(t, url, holdStatement)
	rotation := rotateTo(t, s.Node, rotatedKey)
	must(t, rotation.Start())
	rig.Eventually(t, "the rotation is held", func() bool { return queryNumber(t, url, countHeld) > 0 })
	kill(t, rotation)
	execute(t, url, openGate)
	s.expectWorking()

	expectOutput(t, rotateTo(t, s.Node, rotatedKey), true, "make the new key the secret_key of every node")
	expectOutput(t, rotateTo(t, s.Node, rotatedKey), true, "An earlier run")
	expectRefusal(t, s.Node, "after `reeve rotate-key` is the new one")
	s.Settings["secret_key"] = rotatedKey
	s.expectWorking()
}

func TestANodeThatThawsAfterARotationExitsAndSaysWhy(t *testing.T) {
	url := pgtest.URL(t)
	s := newKeyedSite(t, rig.Options{DatabaseURL: url})
	must(t, s.Freeze())
	rig.Eventually(t, "its lease has ended", func() bool {
		execute(t, url, `UPDATE nodes SET expires_at = now()`)
		return rotateTo(t, s.Node, rotatedKey).Run() == nil
	})
	must(t, s.Thaw())
	code := rig.ExitCode(s.Wait(t.Context()))
	if code <= 0 || !strings.Contains(s.Log(), "start it again with the new key") {
		t.Fatalf("exit status %d", code)
	}
	s.Settings["secret_key"] = rotatedKey
	s.expectWorking()
}
