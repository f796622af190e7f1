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
	phoneHomeKey  = regexp.MustCompile(`\bphone_home"?\s*:`)
	urlKey        = regexp.MustCompile(`\burl"?\s*:\s*["']?([^\s"',}]+)`)
	triesKey      = regexp.MustCompile(`\btries"?\s*:\s*(\d+)`)
	instanceIDKey = regexp.MustCompile(`\binstance-id"?\s*:\s*["']?([^\s"',}]+)`)
	// shellURL stands in for running a shell script: one that sets url is taken to call it.
	shellURL       = regexp.MustCompile(`(?m)^url='([^']+)'`)
	vendorDisabled = regexp.MustCompile(`\bvendor_data"?\s*:[\s{"]*enabled"?\s*:\s*(?i:false)`)
)

// readSeed does cloud-init's part: user data wins over vendor data, and can switch it off.
func (m *Machine) readSeed(ctx context.Context, seed string) []phoneHome {
	files := map[string]string{}
	for _, name := range []string{"meta-data", "user-data", "vendor-data"} {
		body, err := m.persist(ctx, http.MethodGet, seed+name, "", signalTries)
		if err != nil && name != "vendor-data" {
			m.enter(ctx, StageRunning, "cloud-init: no "+name+" in the seed")
			return nil
		}
		files[name] = string(body)
	}
	user, vendor := files["user-data"], files["vendor-data"]
	if vendorDisabled.MatchString(user) {
		vendor = ""
	}
	var homes []phoneHome
	if address := valueOf(shellURL, vendor+"\n"+user); address != "" {
		homes = append(homes, phoneHome{url: address, tries: signalTries})
	}
	for _, config := range []string{user, vendor} {
		if at := phoneHomeKey.FindStringIndex(config); at != nil {
			return append(homes, parseModule(config[at[1]:], valueOf(instanceIDKey, files["meta-data"])))
		}
	}
	return homes
}

func parseModule(config, instanceID string) phoneHome {
	home := phoneHome{instanceID: instanceID, tries: cloudInitTries}
	home.url = strings.ReplaceAll(valueOf(urlKey, config), "$INSTANCE_ID", instanceID)
	if tries, err := strconv.Atoi(valueOf(triesKey, config)); err == nil {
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
