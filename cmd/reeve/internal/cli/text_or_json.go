package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// TextOrJSON is the -o flag of the commands that need no server.
type TextOrJSON struct{ JSON bool }

// AddTextOrJSONFlag gives such a command its -o.
func AddTextOrJSONFlag(cmd *cobra.Command) *TextOrJSON {
	var format TextOrJSON
	cmd.Flags().VarP(&format, "output", "o", "Print text or json.")
	return &format
}

func (f *TextOrJSON) Type() string { return "format" }

func (f *TextOrJSON) String() string {
	if f.JSON {
		return formatJSON
	}
	return formatText
}

func (f *TextOrJSON) Set(text string) error {
	if text != formatJSON && text != formatText && text != formatTable {
		return errors.New("give text or json")
	}
	f.JSON = text == formatJSON
	return nil
}
