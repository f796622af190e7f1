package cloudinit

import (
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const indentWidth = 2

func plain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: yaml.DoubleQuotedStyle}
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// cloudConfig writes a tree. A tenant's must have been charged for, by writtenSize.
func cloudConfig(root *yaml.Node) (string, error) {
	walk(root, keepMeaning)
	var text strings.Builder
	text.WriteString("#cloud-config\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(indentWidth)
	if encoder.Encode(root) != nil || encoder.Close() != nil {
		return "", errors.New("cannot be written back as YAML with phone-home added; remove unusual tags and keys")
	}
	return text.String(), nil
}

// keepMeaning removes what the YAML writer does not reproduce faithfully:
// comments, block scalars, and plain scalars inside flow collections.
func keepMeaning(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	node.Style &^= yaml.FlowStyle
	if node.Style&yaml.TaggedStyle == 0 {
		node.Tag = "" // or the writer would work it out again, to see that it can be left out
	}
	if node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 || strings.ContainsAny(node.Value, "\n\u2028\u2029") {
		node.Style = node.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
}

// writtenSize is at least the bytes that cloudConfig writes for a node at this depth.
// It gives every node a line of its own, which is all that one can take after keepMeaning.
func writtenSize(node *yaml.Node, depth int) int {
	size := depth*indentWidth + len("- \"\"\n") + escapedSize(node.Value)
	if node.Anchor != "" || node.Kind == yaml.AliasNode {
		size += len("& "+networkAnchorPrefix) + len(node.Anchor)
	}
	if node.Style&yaml.TaggedStyle != 0 {
		size += len("!<> ") + len("%XX")*len(node.Tag)
	}
	for _, child := range node.Content {
		size += writtenSize(child, depth+1)
	}
	return size
}

func escapedSize(value string) (size int) {
	if strings.HasPrefix(value, byteOrderMark) {
		return len(`\xXX`) * len(value) // the library escapes every character of such a value
	}
	for _, b := range []byte(value) {
		switch {
		case b == '"' || b == '\'' || b == '\\' || b == '\n' || b == '\t':
			size += 2
		case b < ' ' || b == '\x7f':
			size += len(`\xXX`)
		case b >= utf8.RuneSelf:
			size += 3 // at worst, four bytes become \UXXXXXXXX
		default:
			size++
		}
	}
	return size
}
