package main

import (
	"errors"

	"github.com/spf13/cobra"
)

// outputFormat is the -o flag of the commands that need no server.
type outputFormat string

const (
	outputText outputFormat = "text"
	outputJSON outputFormat = "json"
)

func addOutputFlag(cmd *cobra.Command) *outputFormat {
	format := outputText
	cmd.Flags().VarP(&format, "output", "o", "Print text or json.")
	return &format
}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(text string) error {
	switch text {
	case "json":
		*f = outputJSON
	case "text", "table":
		*f = outputText
	default:
		return errors.New("give text or json")
	}
	return nil
}
