package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	tomlparser "github.com/knadh/koanf/parsers/toml/v2"
	"github.com/knadh/koanf/v2"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// settingsFile provides koanf with a file's text, as UTF-8 without a byte order mark.
type settingsFile string

func (f settingsFile) ReadBytes() ([]byte, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errors.New("it is over 1 MiB, too large for a settings file")
	}
	return content, err
}

func (settingsFile) Read() (map[string]any, error) { return nil, errors.ErrUnsupported }

// readFile returns the entries of a TOML file.
func readFile(name string) ([]entry, error) {
	k := koanf.New(".")
	if err := k.Load(settingsFile(name), tomlparser.Parser()); err != nil {
		syntax, ok := errors.AsType[*toml.DecodeError](err)
		if !ok {
			return nil, fmt.Errorf("settings file %s: %w", name, err)
		}
		// The parser's own words may quote a secret.
		line, column := syntax.Position()
		if strings.Contains(syntax.Error(), "already") {
			return nil, fmt.Errorf("%s, line %d: %s is given twice: keep one", name, line, strings.Join(syntax.Key(), "."))
		}
		return nil, fmt.Errorf(`%s, line %d, column %d: this is not TOML: write key = "value" in UTF-8, `+
			`with straight double quotes around text and durations`, name, line, column)
	}
	var entries []entry
	for _, key := range k.Keys() {
		e := entry{key: key, source: name}
		e.text, e.list, e.err = flatten(k.Get(key))
		entries = append(entries, e)
	}
	return entries, nil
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
