package sim

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// cloudInitTries is cloud-init's default for its phone_home module.
const cloudInitTries = 10

type phoneHome struct {
	url, instanceID string
	tries           int
}

// These find the few keys that matter in YAML, JSON or a MIME archive of either.
var (
	phoneHomeKey   = regexp.MustCompile(`\bphone_home"?\s*:`)
	urlKey         = regexp.MustCompile(`\burl"?\s*:\s*["']?([^\s"',}]+)`)
	triesKey       = regexp.MustCompile(`\btries"?\s*:\s*(\d+)`)
	instanceIDKey  = regexp.MustCompile(`\binstance-id"?\s*:\s*["']?([^\s"',}]+)`)
	vendorDisabled = regexp.MustCompile(`\bvendor_data"?\s*:[\s{"]*enabled"?\s*:\s*[Ff]alse`)
)

// readSeed does cloud-init's part: user data wins over vendor data, and can switch it off.
func (m *Machine) readSeed(ctx context.Context, seed string) phoneHome {
	files := map[string]string{}
	for _, name := range []string{"meta-data", "user-data", "vendor-data"} {
		body, err := m.persist(ctx, http.MethodGet, seed+name, "", signalTries)
		if err != nil && name != "vendor-data" {
			m.enter(ctx, StageRunning, "cloud-init: no "+name+" in the seed")
			return phoneHome{}
		}
		files[name] = string(body)
	}
	config := files["user-data"]
	if !phoneHomeKey.MatchString(config) && !vendorDisabled.MatchString(config) {
		config = files["vendor-data"]
	}
	at := phoneHomeKey.FindStringIndex(config)
	if at == nil {
		return phoneHome{}
	}
	home := phoneHome{instanceID: valueOf(instanceIDKey, files["meta-data"]), tries: cloudInitTries}
	home.url = strings.ReplaceAll(valueOf(urlKey, config[at[1]:]), "$INSTANCE_ID", home.instanceID)
	if tries, err := strconv.Atoi(valueOf(triesKey, config[at[1]:])); err == nil {
		home.tries = tries
	}
	return home
}

func valueOf(key *regexp.Regexp, text string) string {
	if match := key.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
