package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// flagOfField names the flag behind a field of the API.
var flagOfField = map[string]string{
	"requires": "require", "pool": "pool", "pools": "pools", "password": "password-file",
	"maintenanceReason": "maintenance-reason", "dpus": "dpu",
	"macs": "mac", "labels": "label", "setLabels": "label", "selector": "selector", "bootAddresses": "boot-address",
	"bmc.address": "bmc-address", "bmc.username": "bmc-username", "bmc.password": "bmc-password-file",
	"bmc.systemId": "bmc-system-id", "bmc.tls": "bmc-tls", "desiredPowerState": "desired-power-state",
	"ipxeScript": "ipxe-script", "userData": "user-data", "networkConfig": "network-config", "completion": "completion",
	"provisioningDeadline": "provisioning-deadline", "host": "host", "tenant": "tenant", "count": "count",
	"kind": "kind", "imageUri": "image-uri", "versions": "version", "targets": "target", "state": "state",
	"status": "status", "image": "image", "sshKeys": "ssh-key", "rootDisk": "root-disk", "url": "url",
	"checksum": "checksum", "arch": "arch",
}

// asFlags rewrites the server's advice, which is in the API's terms.
var asFlags = strings.NewReplacer(
	"rebootWithCustomIpxe", "--custom-ipxe", "applyUpdatesOnReboot", "--apply-updates",
	"alwaysBootWithCustomIpxe", "--always-boot-with-custom-ipxe", "with force", "with --force",
	"with update", "with --update", "update=true", "--update",
).Replace

// inWords puts the client's errors in the command line's terms, with the next step.
func (s *session) inWords(err error) error {
	if _, own := errors.AsType[*exitError](err); own || err == nil {
		return err
	}
	worded := exitf(ExitCode(err), "%s", asFlags(err.Error()))
	problem, refused := errors.AsType[*wire.Problem](err)
	_, unreachable := errors.AsType[*client.UnreachableError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.Canceled):
		worded.message = "interrupted; a request that had been sent may still be carried out"
	case refused && problem.Status == http.StatusUnauthorized:
		worded = worded.with("The token came from " + s.tokenSource + ".")
	case refused && len(problem.Errors) == 1:
		worded.message = s.fieldInWords(problem.Errors[0])
	case refused && len(problem.Errors) > 1:
		worded.message = fmt.Sprintf("%d things are wrong, and nothing was changed:", len(problem.Errors))
		for _, fieldError := range problem.Errors {
			worded = worded.with(s.fieldInWords(fieldError))
		}
	case refused && problem.Code == wire.CodeNotFound && s.cmd.Parent().HasParent():
		family := strings.Fields(s.cmd.CommandPath())[1]
		worded.message += "; see: reeve " + family + " list"
	case untrusted:
		worded.code = exitOther
		worded = worded.with("If the site has a CA of its own, give its certificate with --ca-file or REEVE_CA_FILE.")
	case unreachable:
		worded = worded.with(
			"Check that `reeve serve` is running there, or name another server with --server or REEVE_SERVER.")
	}
	return worded
}

func (s *session) fieldInWords(fieldError wire.FieldError) string {
	name := fieldError.Field
	list, inner, _ := strings.Cut(name, "[")
	if flag := s.cmd.Flags().Lookup(flagOfField[list]); flag != nil && !strings.Contains(inner, ".") {
		name = "--" + flag.Name
	}
	if labels, key, ok := strings.Cut(name, "."); ok && flagOfField[labels] == "label" {
		name = "--label " + key
	}
	if hint, ok := strings.CutPrefix(name, "rootDisk."); ok {
		name = "--root-disk " + hint
	}
	return join(": ", name, asFlags(fieldError.Message))
}
