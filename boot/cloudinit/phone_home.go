package cloudinit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// phoneHomeTries, three seconds apart, outlast an hour without Reeve. After
// its last try cloud-init never calls again for that instance id.
const phoneHomeTries = 1200

// phoneHomePart is named to follow runcmd, because scripts run in the order of their names.
const phoneHomePart = "zz-reeve-phone-home"

type documents struct{ user, vendor string }

// addPhoneHome makes the installed OS call url, by the first method that the user data does not disable or use itself.
// It prefers vendor data, which leaves the user data unchanged.
func addPhoneHome(userData, url string) (documents, error) {
	found, err := analyzeUserData(userData)
	if err != nil {
		return documents{}, err
	}
	if found.autoinstall {
		user, err := addToAutoinstall(userData, url)
		return documents{user: user}, err
	}
	module, err := cloudConfig(mapping(plain("phone_home"), phoneHomeModule(url)))
	if err != nil {
		return documents{}, err
	}
	moduleIsFree := !found.ownPhoneHome && found.runs("phone_home")
	switch {
	case !found.vendorDataOff && moduleIsFree:
		return documents{user: userData, vendor: module}, nil
	case !found.vendorDataOff && found.runs("scripts_vendor"):
		return documents{user: userData, vendor: phoneHomeScript(url)}, nil
	case moduleIsFree:
		return documents{user: withPart(userData, phoneHomePart, typeCloudConfig, module)}, nil
	case found.runs("scripts_user"):
		return documents{user: withPart(userData, phoneHomePart, typeScript, phoneHomeScript(url))}, nil
	}
	return documents{}, errNoModule
}

var errNoModule = errors.New("sets cloud_final_modules so that nothing can phone home; " +
	"add scripts_user to that list, or choose another completion")

func phoneHomeModule(url string) *yaml.Node {
	return mapping(
		plain("url"), quoted(url),
		plain("post"), sequence(plain("instance_id"), plain("hostname")),
		plain("tries"), plain(strconv.Itoa(phoneHomeTries)),
	)
}

// phoneHomeScript stands in for the module, which can call only one URL.
func phoneHomeScript(url string) string {
	return `#!/bin/sh
# Tells Reeve that the installed OS is running. An installer must not say so.
grep -qw autoinstall /proc/cmdline && exit 0
` + callCommands(url)
}

// callCommands fall back on Python, because cloud-init itself needs it.
func callCommands(url string) string {
	return fmt.Sprintf(`url='%s'
call() {
  if command -v curl; then curl -fsS -m 10 -d '' "$url"
  elif command -v wget; then wget -q -T 10 -O - "$url"
  else python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1], b"", 10)' "$url"
  fi
}
tries=%d
until call >/dev/null; do
  tries=$((tries - 1))
  [ "$tries" -gt 0 ] || exit 1
  sleep 3
done
`, strings.ReplaceAll(url, "'", `'\''`), phoneHomeTries)
}
