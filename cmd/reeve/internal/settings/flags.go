package settings

import (
	"strings"

	"github.com/spf13/pflag"
)

const configFlag = "config"

// AddFlags adds --config, and a flag for each of the keys or, without any, for every setting.
func AddFlags(flags *pflag.FlagSet, keys ...string) {
	flags.SortFlags = false
	flags.String(configFlag, "", "A TOML `file` of settings. Variables win over it, and flags over both.")
	defaults := Defaults()
	for _, row := range defaults.rows(keys) {
		help := row.help
		if row.unset != "" && row.value.show() == "" {
			help += " (default: " + row.unset + ")"
		}
		value := &flagText{kind: row.value.kind, text: row.value.show()}
		flag := flags.VarPF(value, row.flag(), "", strings.ReplaceAll(help, "`", ""))
		if row.value.kind == kindBool {
			flag.NoOptDefVal = "true"
		}
	}
}

// flagText takes any text, which Load checks later, because pflag would quote a refused value, even a secret.
type flagText struct {
	kind string
	text string
}

func (f *flagText) String() string { return f.text }
func (f *flagText) Type() string   { return f.kind }

func (f *flagText) Set(text string) error {
	if f.kind == kindList && f.text != "" {
		text = f.text + "," + text
	}
	f.text = text
	return nil
}
