package audit

import (
	"fmt"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/actors/lifecycle"
)

// InstanceSettings are what an instance's ETag covers: all that it was asked to be. They are nil for a host that has
// none. A script counts as a secret, since it often holds one.
func InstanceSettings(h *lifecycle.Host) Fields {
	if h == nil || !h.HasInstance() {
		return nil
	}
	asked := h.Instance.Spec
	fields := InstancePlace(h)
	fields["desiredPowerState"] = Plain(h.DesiredPower)
	fields["ipxeScript"] = Secret(asked.Script)
	fields["userData"] = Secret(asked.UserData)
	fields["networkConfig"] = Secret(asked.NetworkConfig)
	fields["completion"] = Plain(asked.Completion)
	fields["alwaysBootWithCustomIpxe"] = Plain(asked.AlwaysPXE)
	fields["requires"] = list(asked.Requires)
	fields["sshKeys"] = sshKeys(asked.SSHKeys)
	addRootDisk(fields, asked.RootDisk)
	if asked.Deadline != 0 {
		fields["provisioningDeadline"] = Plain(asked.Deadline.String())
	}
	if asked.Image != nil {
		fields["image"] = Plain(asked.Image.Name)
		fields["imageChecksum"] = Plain(asked.Image.Checksum)
	}
	fields.SetEach("labels", asked.Labels)
	return fields
}

func addRootDisk(fields Fields, hints lifecycle.RootDiskHints) {
	fields["rootDisk.serial"] = Plain(hints.Serial)
	fields["rootDisk.wwn"] = Plain(hints.WWN)
	fields["rootDisk.model"] = Plain(hints.Model)
	if hints.MinGiB != 0 {
		fields["rootDisk.minGiB"] = Plain(hints.MinGiB)
	}
	if hints.Rotational.Set {
		fields["rootDisk.rotational"] = Plain(hints.Rotational.Value).given()
	}
}

// InstancePlace is what tells the instances of one batch apart.
func InstancePlace(h *lifecycle.Host) Fields {
	return Fields{"name": Plain(h.Instance.Name), "tenant": Plain(h.Instance.Tenant), "host": Plain(h.Name)}
}

// InstanceFields adds to the settings what an action can change.
func InstanceFields(h *lifecycle.Host) Fields {
	fields := InstanceSettings(h)
	if fields != nil {
		fields["status"] = Plain(h.InstanceStatus())
		fields["attempt"] = Plain(h.Instance.Attempt.Number)
		fields["evidence"] = Plain(h.Instance.Evidence)
		fields["rescue.ipxeScript"] = Secret(h.Instance.Spec.RescueScript)
	}
	return fields
}

// ImageFields are also what a stored image's ETag covers.
func ImageFields(image lifecycle.Image) Fields {
	return Fields{"url": URL(image.URL), "checksum": Plain(image.Checksum), "arch": Plain(image.Arch)}
}

// SSHKeyFields are also what a stored key's ETag covers.
func SSHKeyFields(key lifecycle.SSHKey) Fields { return Fields{"publicKey": Plain(key)} }

// sshKeys records fingerprints, because an instance's keys can be many and long.
func sshKeys(keys []lifecycle.SSHKey) Value {
	if len(keys) == 0 {
		return list(keys)
	}
	fingerprints := make([]string, len(keys))
	for i, line := range keys {
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			fingerprints[i] = ssh.FingerprintSHA256(key)
		}
	}
	return Partly(fingerprints, fmt.Sprintf("%q", keys))
}
