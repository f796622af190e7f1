package cloudinit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNesting bounds MIME parts and archives inside one another.
const maxNesting = 8

// The content types by which cloud-init tells formats apart.
const (
	typeCloudConfig = "text/cloud-config"
	typeArchive     = "text/cloud-config-archive"
	typePatch       = "text/cloud-config-jsonp"
	typeJinja       = "text/jinja2"
	typeInclude     = "text/x-include-url"
	typeIncludeOnce = "text/x-include-once-url"
	typeScript      = "text/x-shellscript"
	typeBoothook    = "text/cloud-boothook"
	typePartHandler = "text/part-handler"
	typePlain       = "text/plain"
)

// firstLines is ordered so that no prefix hides a longer one.
var firstLines = []struct{ prefix, contentType string }{
	{"#cloud-config-archive", typeArchive},
	{"#cloud-config-jsonp", typePatch},
	{"#cloud-config", typeCloudConfig},
	{"## template: jinja", typeJinja},
	{"#include", typeInclude},
	{"#cloud-boothook", typeBoothook},
	{"#part-handler", typePartHandler},
	{"#!", typeScript},
}

// sniff tells the format from the first line, as cloud-init does.
func sniff(text, fallback string) string {
	text = strings.TrimSpace(text)
	for _, line := range firstLines {
		if len(text) >= len(line.prefix) && strings.EqualFold(text[:len(line.prefix)], line.prefix) {
			return line.contentType
		}
	}
	return fallback
}

// findings are the things in user data that get in the way of phone-home, or of cloud-init.
type findings struct {
	ownPhoneHome  bool
	vendorDataOff bool
	autoinstall   bool
	// finalModules holds each cloud_final_modules list, which replaces the image's own.
	finalModules [][]string

	// partHandler is set once a part may have taught cloud-init more content types.
	partHandler bool
	// ignored says why cloud-init would pass over a part. It refuses new user data; stored data is still served.
	ignored error
}

// analyzeUserData reads every part of decoded user data, as cloud-init would.
func analyzeUserData(userData string) (findings, error) {
	var f findings
	var err error
	if isMIME(userData) {
		err = f.readMIME(userData)
	} else {
		err = f.read(userData, typePlain, 0)
	}
	return f, err
}

func (f *findings) read(text, contentType string, depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	if contentType == typePlain || contentType == typeScript {
		contentType = sniff(text, contentType)
	}
	if f.ignored == nil {
		f.ignored = f.whyPartIgnored(text, contentType)
	}
	switch contentType {
	case typePartHandler:
		f.partHandler = true
	case typeCloudConfig:
		root, err := parseMapping(text)
		f.readConfig(root)
		return err
	case typeArchive:
		return f.readArchive(text, depth)
	case typeJinja:
		if _, body, _ := strings.Cut(strings.TrimSpace(text), "\n"); sniff(body, typePlain) != typeScript {
			f.readWords(body)
		}
	case typePatch:
		f.readWords(text)
	case typeInclude, typeIncludeOnce:
		// Reeve does not fetch included URLs, so it assumes that they set both.
		f.ownPhoneHome, f.vendorDataOff = true, true
	case typePlain:
		if topLevelAutoinstall.MatchString(text) {
			return errors.New("has an autoinstall section that cloud-init would ignore; make `#cloud-config` the first line")
		}
	}
	return nil
}

var (
	errTooDeep          = fmt.Errorf("nests parts more than %d deep; flatten it", maxNesting)
	topLevelAutoinstall = regexp.MustCompile(`(?m)^autoinstall:`)
	autoinstallKey      = regexp.MustCompile(`\bautoinstall["']?\s*:|"/autoinstall\b`)
)

// readWords searches for key names in text that cannot be parsed here, such as a jinja template.
func (f *findings) readWords(text string) {
	f.ownPhoneHome = f.ownPhoneHome || strings.Contains(text, "phone_home")
	f.vendorDataOff = f.vendorDataOff || strings.Contains(text, "vendor_data")
	f.autoinstall = f.autoinstall || autoinstallKey.MatchString(text)
	if _, rest, found := strings.Cut(text, "cloud_final_modules"); found {
		f.finalModules = append(f.finalModules, strings.FieldsFunc(moduleName(rest), func(r rune) bool {
			return r != '_' && (r < 'a' || r > 'z')
		}))
	}
}

func (f *findings) readConfig(root *yaml.Node) {
	if entry(root, "<<") != nil {
		// A merge key can bring any key of the document to the top.
		var keys strings.Builder
		walk(root, func(node *yaml.Node) { keys.WriteString(node.Value + ":\n") })
		f.readWords(keys.String())
		return
	}
	f.ownPhoneHome = f.ownPhoneHome || lookup(root, "phone_home") != nil
	f.autoinstall = f.autoinstall || lookup(root, "autoinstall") != nil
	if vendor := lookup(root, "vendor_data"); vendor != nil {
		enabled := lookup(vendor, "enabled")
		on := enabled != nil && slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(enabled.Value))
		// Its other keys switch off handlers or wrap scripts, and may do so to Reeve's.
		f.vendorDataOff = f.vendorDataOff || !on || len(vendor.Content) > 2
	}
	if list := lookup(root, "cloud_final_modules"); list != nil {
		var names []string
		walk(list, func(node *yaml.Node) { names = append(names, moduleName(node.Value)) })
		f.finalModules = append(f.finalModules, names)
	}
}

func (f *findings) readArchive(text string, depth int) error {
	root, err := parse(text)
	if root == nil {
		return err
	}
	if root.Kind != yaml.SequenceNode {
		return errors.New("is a cloud-config-archive but not a YAML list; write one `- content:` item for each part")
	}
	for i, item := range root.Content {
		content := item.Value
		if node := lookup(item, "content"); node != nil {
			content = node.Value
		}
		contentType := sniff(content, typeCloudConfig)
		if node := lookup(item, "type"); node != nil {
			contentType = node.Value
		}
		if contentType == typeArchive {
			continue // cloud-init opens no archive inside an archive
		}
		if err := f.read(content, contentType, depth+1); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}

// runs says whether the tenant's choice of final modules leaves this one in.
func (f *findings) runs(module string) bool {
	for _, names := range f.finalModules {
		if !slices.Contains(names, module) {
			return false
		}
	}
	return true
}

func moduleName(text string) string {
	return strings.NewReplacer("-", "_", "cc_", "").Replace(text)
}
