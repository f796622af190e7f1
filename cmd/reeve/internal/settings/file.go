package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/reeve/api/textfile"
)

const maxFileSize = 1 << 20

// readFile returns the entries of a TOML file.
func readFile(name string) ([]entry, error) {
	text, err := readText(name)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("this user may not read the settings file %s: run this as the server's user or root", name)
	}
	if err != nil {
		return nil, fmt.Errorf("settings file %s: %w", name, err)
	}
	var document map[string]any
	if err := toml.Unmarshal([]byte(textfile.UnixLines(text)), &document); err != nil {
		return nil, syntaxError(name, err)
	}
	return entriesOf(document, "", name), nil
}

func readText(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxFileSize {
		return "", errors.New("it is over 1 MiB, too large for a settings file")
	}
	return textfile.Decode(content, textfile.UTF8)
}

// syntaxError does not pass on the parser's message, which may quote a secret.
func syntaxError(name string, err error) error {
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("settings file %s: %w", name, err)
	}
	line, column := syntax.Position()
	if strings.Contains(syntax.Error(), "already") {
		return fmt.Errorf("%s, line %d: %s is given twice: keep one", name, line, strings.Join(syntax.Key(), "."))
	}
	return fmt.Errorf(`%s, line %d, column %d: this is not TOML: write key = "value" in UTF-8, `+
		`with plain spaces, and straight double quotes around text and durations`, name, line, column)
}

// entriesOf names a key inside a [section] as section.key, so that its error can say that there are no sections.
func entriesOf(table map[string]any, prefix, source string) []entry {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if section, ok := table[key].(map[string]any); ok && len(section) > 0 {
			entries = append(entries, entriesOf(section, prefix+key+".", source)...)
			continue
		}
		e := entry{key: prefix + key, source: source}
		e.text, e.list, e.err = flatten(table[key])
		entries = append(entries, e)
	}
	return entries
}

// flatten writes a TOML value as a variable would give it.
func flatten(decoded any) (text string, list bool, err error) {
	switch v := decoded.(type) {
	case string:
		return v, false, nil
	case bool:
		return strconv.FormatBool(v), false, nil
	case int64:
		return strconv.FormatInt(v, 10), false, nil
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			if items[i], _, err = flatten(item); err != nil {
				break
			}
		}
		return strings.Join(items, ","), true, err
	}
	return "", false, errors.New("give text in quotes, a whole number, true or false")
}
