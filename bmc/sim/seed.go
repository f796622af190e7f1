package sim

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// cloudInitTries is cloud-init's default for its phone_home module.
const cloudInitTries = 10

// seed is the documents of a NoCloud seed that the simulated cloud-init reads.
type seed struct{ metaData, userData, vendorData string }

type metaData struct {
	InstanceID string   `yaml:"instance-id"`
	PublicKeys []string `yaml:"public-keys"`
}

type phoneHome struct {
	url   string
	tries int
	// post names the fields of the form.
	post []string
}

// allFields is what `post: all` stands for, and the default.
var allFields = []string{"pub_key_rsa", "pub_key_ecdsa", "pub_key_ed25519", "instance_id", "hostname", "fqdn"}

// These find the few keys that matter in YAML, JSON or a MIME archive of either.
var (
	phoneHomeKey = regexp.MustCompile(`\bphone_home"?\s*:`)
	urlKey       = regexp.MustCompile(`\burl"?\s*:\s*["']?([^\s"',}]+)`)
	triesKey     = regexp.MustCompile(`\btries"?\s*:\s*(\d+)`)
	postKey      = regexp.MustCompile(`\bpost"?\s*:\s*(\[[^\]]*\]|(?:- +["']?\w+["']?\s+)+)`)
	fieldName    = regexp.MustCompile(`\w+`)
	// shellURL stands in for running a shell script: one that sets url is taken to call it.
	shellURL       = regexp.MustCompile(`(?m)^url='([^']+)'`)
	vendorDisabled = regexp.MustCompile(`\bvendor_data"?\s*:[\s{"]*enabled"?\s*:\s*(?i:false)`)
)

func (m *Machine) fetchSeed(ctx context.Context, address string) (*seed, error) {
	var documents [3]string
	for i, name := range []string{"meta-data", "user-data", "vendor-data"} {
		body, err := m.requestWithRetries(ctx, http.MethodGet, address+name, "", signalTries)
		if err != nil && name != "vendor-data" {
			return nil, fmt.Errorf("no %s in the seed", name)
		}
		documents[i] = string(body)
	}
	return &seed{documents[0], documents[1], documents[2]}, nil
}

// runCloudInit sets up SSH, and gives the calls that the seed asks for with the values of their fields.
func (m *Machine) runCloudInit(ctx context.Context, os *installation) ([]phoneHome, url.Values) {
	source, err := os.seed, error(nil)
	if source == nil {
		source, err = m.fetchSeed(ctx, os.seedURL)
	}
	var meta metaData
	if err == nil {
		err = yaml.Unmarshal([]byte(source.metaData), &meta)
	}
	if err != nil {
		m.enter(ctx, StageRunning, "cloud-init: "+err.Error())
		return nil, nil
	}
	values := url.Values{"instance_id": {meta.InstanceID}, "hostname": {m.Name()}, "fqdn": {m.Name()}}
	m.do(ctx, func() {
		if os.ssh.HostKeys == nil {
			os.ssh = SSH{HostKeys: m.newHostKeys(), AuthorizedKeys: meta.PublicKeys}
		}
		for _, key := range os.ssh.HostKeys {
			values.Set(hostKeyField(key), key+" root@"+m.Name()+"\n")
		}
	})
	return source.phoneHomes(meta.InstanceID), values
}

// phoneHomes does cloud-init's part: user data wins over vendor data, and can switch it off.
func (s *seed) phoneHomes(instanceID string) []phoneHome {
	user, vendor := s.userData, s.vendorData
	if vendorDisabled.MatchString(user) {
		vendor = ""
	}
	var homes []phoneHome
	if address := valueOf(shellURL, vendor+"\n"+user); address != "" {
		homes = append(homes, phoneHome{url: address, tries: signalTries})
	}
	for _, config := range []string{user, vendor} {
		if at := phoneHomeKey.FindStringIndex(config); at != nil {
			return append(homes, parseModule(config[at[1]:], instanceID))
		}
	}
	return homes
}

func parseModule(config, instanceID string) phoneHome {
	home := phoneHome{tries: cloudInitTries, post: allFields}
	home.url = strings.ReplaceAll(valueOf(urlKey, config), "$INSTANCE_ID", instanceID)
	if tries, err := strconv.Atoi(valueOf(triesKey, config)); err == nil {
		home.tries = tries
	}
	if list := valueOf(postKey, config); list != "" {
		home.post = fieldName.FindAllString(list, -1)
	}
	return home
}

// form has N/A for each field without a value, as cloud-init's has.
func (h phoneHome) form(values url.Values) string {
	form := url.Values{}
	for _, field := range h.post {
		if form.Set(field, values.Get(field)); values.Get(field) == "" {
			form.Set(field, "N/A")
		}
	}
	return form.Encode()
}

func valueOf(key *regexp.Regexp, text string) string {
	if match := key.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
