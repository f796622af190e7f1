package redfishtest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The login of every tree.
const (
	Username = "operator"
	Password = "tree-password"
)

const (
	systemsPath  = "/redfish/v1/Systems/"
	sessionsPath = "/redfish/v1/SessionService/Sessions"
	targetField  = "BootSourceOverrideTarget"
	enabledField = "BootSourceOverrideEnabled"
)

type object = map[string]any

// Tree is a BMC on loopback.
type Tree struct {
	URL   string
	files fs.FS

	mu       sync.Mutex
	loaded   map[string]object
	sessions map[string]bool
	writes   int
	boots    map[string][]string
}

// Serve serves one tree of the folder shared/redfish beside the checkout, whose root is given, with
// the hardware that shared/redfish-hardware adds to it. It skips the test when the former is absent.
func Serve(t testing.TB, checkout, name string) *Tree {
	t.Helper()
	folder := filepath.Join(checkout, "..", "shared", "redfish")
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the published Redfish trees are not at %s", folder)
	}
	tree := &Tree{
		files: os.DirFS(filepath.Join(folder, name)), loaded: map[string]object{}, sessions: map[string]bool{},
		boots: map[string][]string{},
	}
	hardware, err := os.ReadFile(filepath.Join(folder+"-hardware", name+".json"))
	if err == nil {
		err = json.Unmarshal(hardware, &tree.loaded)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	server := httptest.NewTLSServer(tree)
	t.Cleanup(server.Close)
	tree.URL = server.URL
	return tree
}

// Writes counts the requests that tried to change a machine.
func (t *Tree) Writes() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes
}

// OpenSessions counts the logins without a logout.
func (t *Tree) OpenSessions() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.sessions)
}

// Boots gives the override of each of a system's boots; None stands for its own boot order.
func (t *Tree) Boots(id string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.boots[id])
}

func (t *Tree) load(uri string) object {
	if t.loaded[uri] == nil {
		var resource object
		if data, err := fs.ReadFile(t.files, path.Join(strings.TrimPrefix(uri, "/"), "index.json")); err == nil &&
			json.Unmarshal(data, &resource) == nil {
			t.loaded[uri] = resource
		}
	}
	return t.loaded[uri]
}

func (t *Tree) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	uri, token := path.Clean(r.URL.Path), r.Header.Get("X-Auth-Token")
	var body object
	_ = json.NewDecoder(r.Body).Decode(&body) // A missing body fails the checks of its fields.
	switch {
	case uri == sessionsPath && body["UserName"] == Username && body["Password"] == Password:
		token = rand.Text()
		t.sessions[token] = true
		w.Header().Set("X-Auth-Token", token)
		w.Header().Set("Location", sessionsPath+"/1")
		w.WriteHeader(http.StatusCreated)
	case uri != "/redfish/v1" && !t.sessions[token]:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodDelete && uri == sessionsPath+"/1":
		delete(t.sessions, token)
	case r.Method != http.MethodGet:
		t.writes++
		w.WriteHeader(t.write(r, uri, body))
	case t.load(uri) == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		_ = json.NewEncoder(w).Encode(t.load(uri)) // The client reports a broken reply.
	}
}

func (t *Tree) write(r *http.Request, uri string, body object) (status int) {
	id, _, _ := strings.Cut(strings.TrimPrefix(uri, systemsPath), "/")
	system := t.load(systemsPath + id)
	reset := child(child(system, "Actions"), "#ComputerSystem.Reset")
	switch {
	case r.Method == http.MethodPost && reset["target"] == uri:
		return t.reset(id, system, reset, body["ResetType"])
	case r.Method != http.MethodPatch || uri != systemsPath+id:
		return http.StatusMethodNotAllowed
	case system["@odata.etag"] != nil && system["@odata.etag"] != r.Header.Get("If-Match"):
		return http.StatusPreconditionFailed
	}
	boot, wanted := child(system, "Boot"), child(body, "Boot")
	knownDuration := wanted[enabledField] == "Once" || wanted[enabledField] == "Disabled"
	if len(wanted) != 2 || !knownDuration || !holds(boot[targetField+"@Redfish.AllowableValues"], wanted[targetField]) {
		return http.StatusBadRequest
	}
	boot[targetField], boot[enabledField] = wanted[targetField], wanted[enabledField]
	return http.StatusNoContent
}

func (t *Tree) reset(id string, system, action object, kind any) (status int) {
	allowed := action["ResetType@Redfish.AllowableValues"]
	if info, ok := action["@Redfish.ActionInfo"].(string); ok {
		parameters, _ := t.load(info)["Parameters"].([]any)
		resetType, _ := parameters[0].(object)
		allowed = resetType["AllowableValues"]
	}
	power := "On"
	if kind == "ForceOff" || kind == "GracefulShutdown" || kind == "Off" {
		power = "Off"
	}
	restart := kind == "ForceRestart" || kind == "GracefulRestart"
	switch {
	case !holds(allowed, kind):
		return http.StatusBadRequest
	case restart != (system["PowerState"] == power):
		return http.StatusConflict
	}
	if system["PowerState"] = power; power == "On" {
		target := "None"
		if boot := child(system, "Boot"); boot[enabledField] == "Once" {
			target, _ = boot[targetField].(string)
			boot[enabledField] = "Disabled"
		}
		t.boots[id] = append(t.boots[id], target)
	}
	return http.StatusNoContent
}

func child(parent object, name string) object {
	found, _ := parent[name].(object)
	return found
}

func holds(list, value any) bool {
	values, _ := list.([]any)
	return slices.Contains(values, value)
}
