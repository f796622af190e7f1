package provider

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/spelling"
)

type hosts struct{}

// hostTarget is what a condition of the host's own BMC names, in place of a DPU.
const hostTarget = "host"

// redfishOnly is what an IPMI host may be given, and does not keep.
var redfishOnly = []string{"bmc_tls", "bmc_legacy_ciphers", "bmc_console"}

func (hosts) adjust(plan *attribute.Plan, prior, config host, diags *diag.Diagnostics) {
	if spelling.IsIPMI(prior.Address) && spelling.IsIPMI(config.Address) {
		plan.Keep(redfishOnly...)
	}
	if prior.Maintenance != nil && *prior.Maintenance && config.MaintenanceReason == "" {
		guardStop(plan, "maintenance", config.Maintenance, "Host "+prior.Name+" is in maintenance", diags)
	}
	onlyRecords := func(was, wanted bmc) bool {
		wanted.PasswordVersion = cmp.Or(wanted.PasswordVersion, firstPasswordVersion)
		return was.onlyRecordsVersion(wanted, prior.PasswordRotated)
	}
	if onlyRecords(prior.bmc, config.bmc) || slices.ContainsFunc(config.DPUs, func(wanted dpu) bool {
		was, _ := prior.dpuNamed(wanted.Name)
		return onlyRecords(was.bmc, wanted.bmc)
	}) {
		diags.AddWarning("The configured password of host "+prior.Name+" will not be sent",
			"It was imported, and its passwords have been rotated, so this apply only records bmc_password_wo_version. "+
				"To send the password, change the version once more.")
	}
}

func (hosts) read(ctx context.Context, s *site, prior host) (host, string, error) {
	found, err := s.Host(ctx, prior.Name)
	return prior.with(&found), found.ETag, err
}

func (m host) with(found *wire.Host) host {
	was := m
	m.ID, m.Console, m.BootMode = found.Name, found.BMC.Console, found.BMC.BootMode
	m.bmc = was.bmc.with(found.BMC, was.mayHaveOtherPassword(found, hostTarget))
	if spelling.IsIPMI(found.BMC.Address) && spelling.IsIPMI(was.Address) {
		m.TLS, m.LegacyCiphers, m.Console = was.TLS, was.LegacyCiphers, was.Console
	}
	m.MACs, m.Labels, m.Pool, m.BootAddresses = found.MACs, found.Labels, found.Pool, found.BootAddresses
	m.UnmanagedNetwork, m.DesiredPowerState = found.UnmanagedNetwork, found.DesiredPowerState
	m.Maintenance, m.MaintenanceReason = &found.Maintenance, found.MaintenanceReason
	m.PasswordRotated = isRotated(found)
	m.DPUs = nil
	for _, card := range found.DPUs {
		known, _ := was.dpuNamed(card.Name)
		m.DPUs = append(m.DPUs, dpu{Name: card.Name, bmc: known.with(card.BMC, was.mayHaveOtherPassword(found, card.Name))})
	}
	return m
}

func (b bmc) with(found wire.BMC, mayBeOther bool) bmc {
	b.Address, b.Username, b.SystemID, b.Password = found.Address, found.Username, found.SystemID, nil
	b.TLS, b.LegacyCiphers = cmp.Or(found.TLS, string(spec.TLSVerify)), found.LegacyCiphers
	return b.withPassword(found, mayBeOther)
}

func (b bmc) fields() wire.BMCFields {
	return wire.BMCFields{Address: &b.Address, Username: &b.Username, Password: b.Password, SystemID: &b.SystemID,
		TLS: new(cmp.Or(b.TLS, string(spec.TLSVerify))), LegacyCiphers: &b.LegacyCiphers}
}

// fields gives those that are asked for, by their attributes' names.
func (m host) fields(asked func(names ...string) bool) (fields wire.HostFields) {
	if asked("bmc_address", "bmc_username", "bmc_password_wo_version", "bmc_system_id", "bmc_boot_mode") ||
		asked(redfishOnly...) {
		fields.BMC = m.bmc.fields()
		fields.BMC.Console, fields.BMC.BootMode = &m.Console, &m.BootMode
	}
	if asked("dpu") {
		fields.DPUs = []wire.DPUFields{}
		for _, card := range m.DPUs {
			fields.DPUs = append(fields.DPUs, wire.DPUFields{Name: card.Name, BMC: card.fields()})
		}
	}
	if asked("macs") && len(m.MACs) > 0 {
		fields.MACs = m.MACs
	}
	if asked("labels") {
		fields.Labels = m.Labels
	}
	if asked("pool") {
		fields.Pool = new(cmp.Or(m.Pool, spec.DefaultPool))
	}
	if asked("boot_addresses") {
		fields.BootAddresses = append([]string{}, m.BootAddresses...)
	}
	if asked("unmanaged_network") {
		fields.UnmanagedNetwork = &m.UnmanagedNetwork
	}
	if asked("desired_power_state") && m.DesiredPowerState != "" {
		fields.DesiredPowerState = &m.DesiredPowerState
	}
	if asked("maintenance") {
		fields.Maintenance = m.Maintenance
	}
	if asked("maintenance_reason") && m.MaintenanceReason != "" {
		fields.MaintenanceReason = &m.MaintenanceReason
	}
	return fields
}

func (hosts) update(ctx context.Context, s *site, c change[host]) (host, error) {
	current, next := c.current, c.wanted
	next.bmc = current.changedTo(next.bmc, current.PasswordRotated)
	for i, card := range next.DPUs {
		if known, found := current.dpuNamed(card.Name); found {
			next.DPUs[i].bmc = known.changedTo(card.bmc, current.PasswordRotated)
		} else {
			next.DPUs[i].bmc = card.registering()
		}
	}
	for _, card := range current.DPUs {
		_, stays := next.dpuNamed(card.Name)
		if !stays && c.has("dpu") && !next.ForceDestroy && current.mayHoldOnlyCopy(card.bmc) {
			return current, current.onlyCopyError(card.Name+" of host "+current.Name,
				"reeve host update "+current.Name+" --remove-dpu "+card.Name)
		}
	}
	if !slices.ContainsFunc(c.pending, func(name string) bool { return name != "force_destroy" }) {
		return next, nil
	}
	_, err := s.UpdateHost(client.WithIfMatch(ctx, c.etag), current.Name, wire.HostUpdate{HostFields: next.fields(c.has)})
	return next, err
}

func (hosts) imported(_ context.Context, _ *site, id string) (host, error) {
	return host{Name: id, WaitForRegistration: true}, nil
}
