package rotatekey

import (
	"fmt"
	"io"
	"strings"

	"example.com/reeve/persistence/keyrotation"
)

// Report is what an operator must know after a change of the key.
type Report struct {
	keyrotation.Result
	// KeyFile and OldKeyFile are empty unless the data folder keeps the key.
	KeyFile    string `json:"keyFile,omitempty"`
	OldKeyFile string `json:"oldKeyFile,omitempty"`
	// SettingIsStale says that the old key was given as a setting, which the operator has yet to change.
	SettingIsStale bool `json:"settingIsStale"`
}

// Print writes the report for a terminal. The place says which database it is about.
func (r *Report) Print(w io.Writer, place string) error {
	var out strings.Builder
	if r.AlreadyDone {
		fmt.Fprintf(&out, "An earlier run has already put %s under the new key.\n", place)
	} else {
		fmt.Fprintf(&out, "Changed the key of %s. Secrets encrypted anew: %d.\n", place, r.Secrets)
	}
	if len(r.Damaged) > 0 {
		out.WriteString("\nWarning: these values were damaged before. No key opens them, and they are left as they were:\n")
		for _, damage := range r.Damaged {
			fmt.Fprintf(&out, "  %s.%s of %q\n", damage.Table, damage.Column, damage.Row)
		}
	}
	out.WriteString("\n")
	if r.KeyFile != "" {
		fmt.Fprintf(&out, "The new key is in %s. Keep a copy apart from your backups.\n", r.KeyFile)
		fmt.Fprintf(&out, "Earlier backups need the old key, which is now in %s.\n", r.OldKeyFile)
	} else {
		out.WriteString("Keep both keys apart from your backups. Earlier backups need the old one.\n")
	}
	if r.KeyFile == "" || r.SettingIsStale {
		out.WriteString("Next: make the new key the secret_key of every node, start them, and make a backup.\n")
	} else {
		out.WriteString("Next: start Reeve, and make a backup.\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
