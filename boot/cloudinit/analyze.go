package cloudinit

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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

// The modules of cloud-init's last stage that can make the call.
const (
	modulePhoneHome     = "phone_home"
	moduleUserScripts   = "scripts_user"
	moduleVendorScripts = "scripts_vendor"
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
	// leftOut holds the modules that are missing from a cloud_final_modules list, which replaces the image's own.
	leftOut []string
	// root is the tree of user data that is one plain cloud-config.
	root *yaml.Node

	// partHandler is set once a part may have taught cloud-init more content types.
	partHandler bool
	// ignored says why cloud-init would pass over a part. It refuses new user data; stored data is still served.
	ignored error
	// pastLimit says why some YAML was searched for words, and not parsed. It too refuses only new user data.
	pastLimit error
}

// analyzeUserData reads every part of decoded user data, as cloud-init would.
func analyzeUserData(userData string, b *budget) (findings, error) {
	var f findings
	var err error
	if isMIME(userData) {
		err = f.readMIME(userData, b)
	} else {
		err = f.read(userData, typePlain, 0, b)
	}
	if sniff(userData, "") != typeCloudConfig {
		f.root = nil
	}
	return f, err
}

func (f *findings) read(text, contentType string, depth int, b *budget) error {
	if depth > maxNesting {
		return errPartsTooDeep
	}
	if contentType == typePlain || contentType == typeScript {
		contentType = sniff(text, contentType)
	}
	if f.ignored == nil {
		f.ignored = f.whyPartIgnored(text, contentType, b)
	}
	switch contentType {
	case typePartHandler:
		f.partHandler = true
	case typeCloudConfig:
		root, err := parseMapping(text, &b.values)
		f.root = root
		f.readConfig(root)
		return f.readWordsPastLimit(text, err)
	case typeArchive:
		return f.readArchive(text, depth, b)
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
		if hasTopLevelAutoinstall(text) {
			return errors.New("has an autoinstall section that cloud-init would ignore; make `#cloud-config` the first line")
		}
	}
	return nil
}

// readWordsPastLimit takes the error of a parse, and returns it unless the text was only too costly.
func (f *findings) readWordsPastLimit(text string, err error) error {
	if !errors.As(err, new(limitError)) {
		return err
	}
	f.pastLimit = cmp.Or(f.pastLimit, err)
	f.readWords(text)
	return nil
}

// readWords searches for key names in text that cannot be parsed here, such as a jinja template.
func (f *findings) readWords(text string) {
	f.ownPhoneHome = f.ownPhoneHome || strings.Contains(text, "phone_home")
	f.vendorDataOff = f.vendorDataOff || strings.Contains(text, "vendor_data")
	f.autoinstall = f.autoinstall || hasAutoinstallKey(text)
	if _, rest, found := strings.Cut(text, "cloud_final_modules"); found {
		f.readFinalModules(strings.FieldsFuncSeq(moduleName(rest), func(r rune) bool {
			return r != '_' && (r < 'a' || r > 'z')
		}))
	}
}

// hasAutoinstallKey looks for the word as a key of YAML or JSON, or as the path of a JSON patch.
func hasAutoinstallKey(text string) bool {
	for {
		before, after, found := strings.Cut(text, "autoinstall")
		if !found {
			return false
		}
		startsWord := before == "" || !isWordCharacter(before[len(before)-1])
		endsWord := after == "" || !isWordCharacter(after[0])
		isKey := strings.HasPrefix(strings.TrimLeft(after, "\"' \t\r\n"), ":")
		if startsWord && isKey || endsWord && strings.HasSuffix(before, `"/`) {
			return true
		}
		text = text[len(before)+1:]
	}
}

func isWordCharacter(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

func (f *findings) readFinalModules(names iter.Seq[string]) {
	missing := []string{modulePhoneHome, moduleUserScripts, moduleVendorScripts}
	for name := range names {
		if i := slices.Index(missing, name); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
	}
	f.leftOut = append(f.leftOut, missing...)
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
		f.readFinalModules(slices.Values(names))
	}
}

func (f *findings) readArchive(text string, depth int, b *budget) error {
	root, err := parse(text, &b.values)
	if root == nil {
		return f.readWordsPastLimit(text, err)
	}
	if root.Kind != yaml.SequenceNode {
		return errors.New("is a cloud-config-archive but not a YAML list; write one `- content:` item for each part")
	}
	for i, item := range root.Content {
		content := item.Value
		if node := lookup(item, "content"); node != nil {
			content = node.Value
		}
		// Aliases let many items have the same content, and each is read.
		if err := cmp.Or(b.parts.spend(1), b.unpacked.spend(len(content))); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
		contentType := sniff(content, typeCloudConfig)
		if node := lookup(item, "type"); node != nil {
			contentType = node.Value
		}
		if contentType == typeArchive {
			continue // cloud-init opens no archive inside an archive
		}
		if err := f.read(content, contentType, depth+1, b); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}

// runs says whether the tenant's choice of final modules leaves this one in.
func (f *findings) runs(module string) bool { return !slices.Contains(f.leftOut, module) }

func moduleName(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "cc_", ""), "-", "_")
}
