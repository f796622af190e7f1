package facts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/u-root/u-root/pkg/smbios"
)

// noText is what firmware or the library has in place of a text.
var noText = []string{"", "Not Specified", "Unknown", "N/A", "<BAD INDEX>"}

// smbios gives no tables on a machine that has none, and with an error.
func (s System) smbios() (*smbios.Info, error) {
	rest, err := os.ReadFile(s.path("sys/firmware/dmi/tables/DMI"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &smbios.Info{}, err
	}
	// The library's own loop reads on after the last table, where firmware may leave anything.
	var tables []*smbios.Table
	for len(rest) > 0 && smbios.TableType(rest[0]) != smbios.TableTypeEndOfTable {
		var table *smbios.Table
		if table, rest, err = smbios.ParseTable(rest); err != nil {
			return &smbios.Info{}, fmt.Errorf("the SMBIOS tables are damaged: %w", err)
		}
		tables = append(tables, table)
	}
	return &smbios.Info{Tables: tables}, nil
}
