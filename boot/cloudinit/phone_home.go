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

// addPhoneHome makes the installed OS call, by the first method that the user data does not disable or use itself.
// It prefers vendor data, which leaves the user data unchanged.
func addPhoneHome(userData string, found *findings) (documents, error) {
	user := document{before: userData}
	module, script := document{call: phoneHomeConfig}, document{call: phoneHomeScript}
	moduleIsFree := !found.ownPhoneHome && found.runs(modulePhoneHome)
	switch {
	case !found.vendorDataOff && moduleIsFree:
		return documents{user: user, vendor: module}, nil
	case !found.vendorDataOff && found.runs(moduleVendorScripts):
		return documents{user: user, vendor: script}, nil
	case moduleIsFree:
		return documents{user: withPhoneHomePart(user, typeCloudConfig, phoneHomeConfig)}, nil
	case found.runs(moduleUserScripts):
		return documents{user: withPhoneHomePart(user, typeScript, phoneHomeScript)}, nil
	}
	return documents{}, errNoModule
}

func withPhoneHomePart(user document, contentType string, call func(url string) string) document {
	start, end := messageWithPart(user, phoneHomePart, contentType)
	return document{before: start.before + start.after, call: call, after: end}
}

var errNoModule = errors.New("sets cloud_final_modules so that nothing can phone home; " +
	"add scripts_user to that list, or choose another completion")

func phoneHomeModule(url *yaml.Node) *yaml.Node {
	return mapping(
		plain("url"), url,
		plain("post"), sequence(plain("instance_id"), plain("hostname"),
			plain("pub_key_ed25519"), plain("pub_key_ecdsa"), plain("pub_key_rsa")),
		plain("tries"), plain(strconv.Itoa(phoneHomeTries)),
	)
}

func phoneHomeConfig(url string) string {
	// Only a tenant's tags and keys can keep a tree from being written.
	text, _ := cloudConfig(mapping(plain("phone_home"), phoneHomeModule(quoted(url))))
	return text
}

// phoneHomeScript stands in for the module, which can call only one URL.
func phoneHomeScript(url string) string {
	return `#!/bin/sh
# Tells Reeve that the installed OS is running. An installer must not say so.
grep -qw autoinstall /proc/cmdline && exit 0
form=$(for type in ed25519 ecdsa rsa; do
  file=/etc/ssh/ssh_host_${type}_key.pub
  [ ! -r "$file" ] || printf 'pub_key_%s=%s&' "$type" "$(cut -d ' ' -f 1,2 "$file" | sed 's/+/%2B/g; s/ /+/')"
done)
` + callCommands(url)
}

// callCommands post $form, if it is set. They fall back on Python, because cloud-init itself needs it.
func callCommands(url string) string {
	return fmt.Sprintf(`url='%s'
call() {
  if command -v curl; then curl -fsS -m 10 -d "${form:-}" "$url"
  elif command -v wget; then wget -q -T 10 -O - --post-data "${form:-}" "$url"
  else python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1], sys.argv[2].encode(), 10)' "$url" "${form:-}"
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
