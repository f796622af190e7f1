package cloudinit

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// YAML is handled as nodes, never as values: cloud-init reads YAML 1.1, where
// yes, 0644 and 12:30 mean something else than they do to Go.

var errorLine = regexp.MustCompile(`^yaml: line (\d+):`)

// markStandIn is a character that Unicode keeps for a program's own use.
const markStandIn = "\ufdd0"

// parse reads a single document, if values allows for it. An empty one gives nil.
func parse(text string, values *allowance) (*yaml.Node, error) {
	// The library would also read UTF-16, which measure does not.
	if !utf8.ValidString(text) {
		return nil, errors.New("is not valid YAML, because it is not UTF-8; save it as UTF-8")
	}
	// When a byte order mark comes to lie at the start of its buffer, the library drops the first character
	// of the lines that follow. That would change their meaning, and turn what was measured as a comment into values.
	text = withoutBOM(text)
	hasMarks := strings.Contains(text, byteOrderMark)
	text = strings.ReplaceAll(text, byteOrderMark, markStandIn)

	size := measure(text, values.left)
	switch {
	case size.depth > maxDepth:
		return nil, errYAMLTooDeep
	case size.directiveBytes > maxDirectives:
		return nil, errDirectives
	}
	if err := values.spend(size.values); err != nil {
		return nil, err
	}
	root, err := parseMeasured(text)
	if root == nil {
		return nil, err
	}
	if depthOf(root) > maxDepth {
		return nil, errYAMLTooDeep
	}
	if hasMarks {
		walk(root, func(node *yaml.Node) { node.Value = strings.ReplaceAll(node.Value, markStandIn, byteOrderMark) })
	}
	return root, nil
}

func parseMeasured(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var doc yaml.Node
	switch err := decoder.Decode(&doc); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		// The parser's own words can quote the input.
		if line := errorLine.FindStringSubmatch(err.Error()); line != nil {
			return nil, fmt.Errorf("is not valid YAML near line %s; check the indentation and quotes there, "+
				"and look for tabs and no-break spaces", line[1])
		}
		return nil, errors.New("is not valid YAML; check it with `cloud-init schema --config-file FILE`")
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New("holds more than one YAML document, which cloud-init does not read; join them into one")
	}
	if len(doc.Content) == 0 || isNull(doc.Content[0]) {
		return nil, nil
	}
	return doc.Content[0], nil
}

func parseMapping(text string, values *allowance) (*yaml.Node, error) {
	root, err := parse(text, values)
	if root != nil && root.Kind != yaml.MappingNode {
		return nil, errors.New("is not a YAML mapping; write it as `key: value` lines")
	}
	return root, err
}

// entry returns the node written under key, or nil. Of a repeated key cloud-init takes the last.
func entry(parent *yaml.Node, key string) *yaml.Node {
	if parent == nil || parent.Kind != yaml.MappingNode {
		return nil
	}
	for i := len(parent.Content) - 2; i >= 0; i -= 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	return nil
}

// lookup is entry, following an alias.
func lookup(parent *yaml.Node, key string) *yaml.Node {
	node := entry(parent, key)
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// walk visits the nodes as written. It follows no alias, so it always ends.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func depthOf(node *yaml.Node) (deepest int) {
	for _, child := range node.Content {
		deepest = max(deepest, depthOf(child)+1)
	}
	return deepest
}
