package inventory

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

const formatAsText = "format the column as text, and enter the values again"

var (
	scientific        = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}$`)
	spreadsheetErrors = []string{
		"#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!", "Err:501", "Err:509",
	}
)

// read gives what a cell says, or how a spreadsheet has damaged it. It is "" for an empty cell.
func (c *column) read(cell string) (string, error) {
	value := trim(cell)
	formula := len(value) >= len(`=""`) && strings.HasPrefix(value, `="`) && strings.HasSuffix(value, `"`)
	switch {
	case value == "":
		return "", nil
	case len(value) > maxCellBytes:
		return "", errLongCell
	case slices.Contains(spreadsheetErrors, value):
		return "", errors.New("holds a spreadsheet's error in place of a value; " + formatAsText)
	case c.label == "" && strings.Contains(value, "+") && scientific.MatchString(value):
		return "", errors.New("was turned into scientific notation by a spreadsheet, and its digits are lost; " +
			formatAsText)
	case formula && c.field.secret:
		return "", errors.New(`looks like a spreadsheet's formula, ="…"; ` +
			`write the password alone, or import JSON if it really is that`)
	case formula:
		return trim(value[2 : len(value)-1]), nil
	case c.field.secret:
		// Spaces inside a password's quotes are part of it.
		return cell, nil
	}
	return value, nil
}

func splitList(text, separators string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

const listSeparators = "|,;\n\t"

func splitAddresses(text string) []string { return splitList(text, listSeparators+" \u00a0") }

func splitMACs(text string) ([]string, error) {
	// A leading apostrophe is how spreadsheets are told that digits are text.
	macs := make([]string, 0, 1)
	for _, item := range splitList(strings.TrimPrefix(text, "'"), listSeparators) {
		if !strings.ContainsAny(item, " \u00a0") || isMAC(item) {
			macs = append(macs, item)
		} else {
			macs = append(macs, strings.Fields(item)...)
		}
	}
	if len(macs) == 1 && len(macs[0]) < 12 && strings.Trim(macs[0], "0123456789") == "" {
		return nil, errors.New("is a number of fewer than twelve digits, " +
			"so a spreadsheet has probably dropped its leading zeros; " + formatAsText)
	}
	return macs, nil
}

func isMAC(text string) bool {
	_, err := spec.ParseMAC(text)
	return err == nil
}

// parseBootMode knows what firmware menus and other tools call the two modes.
func parseBootMode(text string) string {
	switch text = strings.ToLower(text); text {
	case "efi":
		return string(spec.BootUEFI)
	case "legacy":
		return string(spec.BootBIOS)
	}
	return text
}

// parseFlag knows the words that spreadsheets in other languages save for TRUE and FALSE.
func parseFlag(text string) (*bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return new(true), nil
	case "false", "no", "n", "off", "0", "0.0", "falsch", "faux", "falso", "onwaar":
		return new(false), nil
	}
	return nil, errors.New("must be true or false (or yes or no), or empty")
}
