package inventory

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const labelPrefix = "label."

// field is something that a CSV column can say. It has one of the two setters.
type field struct {
	// name is the column's, and path the JSON field's.
	name, path string
	secret     bool
	setHost    func(*wire.NewHost, string) error
	setBMC     func(*wire.BMCFields, string) error
}

var fields = withPlainFields([]field{
	{name: "name", path: "name",
		setHost: func(h *wire.NewHost, v string) error { h.Name = v; return nil }},
	{name: "mac", path: "macs",
		setHost: func(h *wire.NewHost, v string) (err error) { h.MACs, err = splitMACs(v); return err }},
	{name: "bmc_address", path: "bmc.address",
		setBMC: func(b *wire.BMCFields, v string) error { b.Address = &v; return nil }},
	{name: "bmc_username", path: "bmc.username",
		setBMC: func(b *wire.BMCFields, v string) error { b.Username = &v; return nil }},
	{name: "bmc_password", path: "bmc.password", secret: true,
		setBMC: func(b *wire.BMCFields, v string) error { b.Password = &v; return nil }},
	{name: "bmc_system_id", path: "bmc.systemId",
		setBMC: func(b *wire.BMCFields, v string) error { b.SystemID = &v; return nil }},
	{name: "bmc_tls", path: "bmc.tls",
		setBMC: func(b *wire.BMCFields, v string) error { b.TLS = new(strings.ToLower(v)); return nil }},
	{name: "bmc_legacy_ciphers", path: "bmc.legacyCiphers",
		setBMC: func(b *wire.BMCFields, v string) (err error) { b.LegacyCiphers, err = parseFlag(v); return err }},
	{name: "bmc_console", path: "bmc.console",
		setBMC: func(b *wire.BMCFields, v string) error { b.Console = &v; return nil }},
	{name: "bmc_boot_mode", path: "bmc.bootMode",
		setBMC: func(b *wire.BMCFields, v string) error { b.BootMode = new(parseBootMode(v)); return nil }},
	{name: ipmiAddressColumn, setBMC: setIPMIAddress},
	{name: ipmiPortColumn, setBMC: setIPMIPort},
	{name: "boot_addresses", path: "bootAddresses",
		setHost: func(h *wire.NewHost, v string) error { h.BootAddresses = splitAddresses(v); return nil }},
	{name: "desired_power_state", path: "desiredPowerState",
		setHost: func(h *wire.NewHost, v string) error { h.DesiredPowerState = new(strings.ToLower(v)); return nil }},
})

// withPlainFields adds a column for each other field of a host that is one text or one flag.
func withPlainFields(fields []field) []field {
	for described := range reflect.TypeFor[wire.HostFields]().Fields() {
		path := spec.JSONName(described)
		listed := slices.ContainsFunc(fields, func(f field) bool { return f.path == path })
		if listed || described.Type.Kind() != reflect.Pointer {
			continue
		}
		name := strings.ToLower(capital.ReplaceAllString(path, "_$0"))
		fields = append(fields, field{name: name, path: path, setHost: func(h *wire.NewHost, v string) (err error) {
			switch place := reflect.ValueOf(&h.HostFields).Elem().FieldByIndex(described.Index).Addr().Interface().(type) {
			case **string:
				*place = &v
			case **bool:
				*place, err = parseFlag(v)
			default:
				panic("inventory: add a row to fields for " + path)
			}
			return err
		}})
	}
	return fields
}

var capital = regexp.MustCompile(`[A-Z]`)

func knownColumns() string {
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ") + ", and for a DPU dpuN_bmc_address and the like"
}

// column is what a header's cell names: a label, a field of the host, or a field of a DPU's BMC.
type column struct {
	name       string
	field      field
	label, dpu string
}

var (
	underscores = strings.NewReplacer(" ", "_", "-", "_", "\u00a0", "_")
	dpuColumn   = regexp.MustCompile(`^dpu_?([0-9]{1,2})_(bmc_.*)$`)
)

// parseColumn gives nil for a name that Reeve does not know.
func parseColumn(cell string) *column {
	name := trim(cell)
	lower := strings.ToLower(name)
	if key, ok := strings.CutPrefix(lower, labelPrefix); ok {
		// Label keys are case-sensitive, but the capitals of LABEL.GPU are the header's style and not the key's.
		if exact, ok := strings.CutPrefix(name, labelPrefix); ok {
			key = exact
		}
		if key = trim(key); key == "" {
			return nil
		}
		return &column{name: labelPrefix + key, label: key}
	}
	c := column{name: underscores.Replace(lower)}
	c.name = cmp.Or(otherNames[c.name], c.name)
	wanted := c.name
	if match := dpuColumn.FindStringSubmatch(wanted); match != nil {
		c.dpu, wanted = "dpu"+match[1], match[2]
		c.name = c.dpu + "_" + wanted
	}
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == wanted })
	if i < 0 {
		return nil
	}
	c.field = fields[i]
	return &c
}

func (c *column) set(host *wire.NewHost, value string) error {
	switch {
	case c.label != "":
		if host.Labels == nil {
			host.Labels = map[string]string{}
		}
		host.Labels[c.label] = value
		return nil
	case c.field.setHost != nil:
		return c.field.setHost(host, value)
	case c.dpu == "":
		return c.field.setBMC(&host.BMC, value)
	}
	// DPUs are kept in the order of their numbers, so that the order of the columns changes nothing.
	i, found := slices.BinarySearchFunc(host.DPUs, c.dpu, func(dpu wire.DPUFields, name string) int {
		if longer := len(dpu.Name) - len(name); longer != 0 {
			return longer
		}
		return strings.Compare(dpu.Name, name)
	})
	if !found {
		host.DPUs = slices.Insert(host.DPUs, i, wire.DPUFields{Name: c.dpu})
	}
	return c.field.setBMC(&host.DPUs[i].BMC, value)
}
