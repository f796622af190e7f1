package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// currentWorkspace gives the configuration's folder and its selected workspace. Terraform tells a provider neither, but
// starts it in that folder.
func currentWorkspace() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// There is no such file until a workspace has been selected.
	selected, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "environment"))
	return folder + "\n" + cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default"), nil
}
