package redfish

import (
	"fmt"
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
)

func TestCPUFacts(t *testing.T) {
	summary := func(p *plain, count int) {
		p.host(fmt.Sprintf(`, "ProcessorSummary": {"Count": %d, "CoreCount": 32, "Model": "ARMv9"}`, count))
	}
	runFactsCases(t, "processors", func(f driver.Facts) (string, bool) {
		return fmt.Sprintf("%d/%d %s %s", f.CPUs, f.Cores, f.CPUModel, f.Arch), f.CPUs != 0
	}, []factsCase{
		{"a summary that counts empty sockets and GPUs", func(p *plain) {
			summary(p, 4)
			p.parts(cpusPath, xeon+`, "InstructionSet": "x86-64"`, xeon, absentPart, h100+`, "TotalCores": 999`)
		}, "2/16 Xeon 1 amd64"},
		{"an empty socket that is not marked", func(p *plain) {
			p.host(`, "ProcessorSummary": {"Count": 1}`)
			p.parts(cpusPath, `"Model": "Not Specified", "TotalCores": 0`, xeon)
		}, "1/8 Xeon 1 amd64"},
		{"the name as the version", func(p *plain) {
			p.parts(cpusPath, `"Version": "Grace A02", "TotalCores": 72`)
		}, "1/72 Grace A02 arm64"},
		{"the name as the family", func(p *plain) {
			p.parts(cpusPath, `"ProcessorId": {"EffectiveFamily": "AMD EPYC"}, "TotalCores": 8`)
		}, "1/8 AMD EPYC amd64"},
		{"one without its cores", func(p *plain) { p.parts(cpusPath, xeon, `"Model": "Xeon 1"`) }, "2/0 Xeon 1 amd64"},
		{"fewer than the summary counts", func(p *plain) {
			summary(p, 2)
			p.parts(cpusPath, `"TotalCores": 16`)
		}, "2/32 ARMv9 arm64"},
		{"only the summary", func(p *plain) {
			summary(p, 2)
			p.on("GET "+cpusPath, failing)
		}, "2/32 ARMv9 arm64"},
		{"one fails, and no summary", func(p *plain) {
			p.collection(cpusPath, "0", "1")
		}, "unknown: Processors/1 got 404"},
	})
}

func TestMemoryFacts(t *testing.T) {
	const dimm = `"CapacityMiB": 1024`
	summary := func(p *plain, gib string) { p.host(`, "MemorySummary": {"TotalSystemMemoryGiB": ` + gib + `}`) }
	runFactsCases(t, "memory", func(f driver.Facts) (string, bool) {
		return fmt.Sprint(f.MemoryMiB), f.MemoryMiB != 0
	}, []factsCase{
		{"a module is lost, and the summary is stale", func(p *plain) {
			summary(p, "3")
			p.parts(memoryPath, dimm, dimm, dimm+", "+absentPart, `"CapacityMiB": 0`)
		}, "2048"},
		{"a module has failed and is disabled, and a sound one is offline", func(p *plain) {
			p.parts(memoryPath, dimm, dimm+`, "Status": {"State": "Disabled", "Health": "Critical"}`,
				dimm+`, "Status": {"State": "UnavailableOffline", "Health": "OK"}`)
		}, "2048"},
		{"mirrored", func(p *plain) { summary(p, "0.5") }, "1024"},
		{"a module is listed twice", func(p *plain) { p.collection(memoryPath, "0", "0") }, "1024"},
		{"not that of GPUs, caches or storage", func(p *plain) {
			p.parts(cpusPath, xeon, h100)
			p.parts(memoryPath, dimm, dimm+`, "MemoryDeviceType": "HBM3"`, dimm+`, "MemoryType": "Cache"`,
				dimm+`, "Links": {"Processors": [`+ref(cpusPath+"/1")+`]}`, dimm+`, "NonVolatileSizeMiB": 1024`)
		}, "1024"},
		{"the HBM of a CPU", func(p *plain) {
			p.parts(memoryPath, dimm+`, "MemoryDeviceType": "HBM2", "Links": {"Processors": [`+ref(cpusPath+"/0")+`]}`)
		}, "1024"},
		{"fewer than the summary counts", func(p *plain) { summary(p, "4") }, "4096"},
		{"only the summary", func(p *plain) {
			summary(p, "1.5")
			p.parts(memoryPath)
		}, "1536"},
		{"a module without a size", func(p *plain) {
			p.parts(memoryPath, dimm, `"CapacityMiB": "1 GB"`)
		}, "unknown: no size for 1"},
		{"one fails, and the summary is below the rest", func(p *plain) {
			summary(p, "0.5")
			p.collection(memoryPath, "0", "1")
		}, "unknown: Memory/1 got 404"},
		{"a summary that cannot be true", func(p *plain) {
			summary(p, "1e30")
			p.parts(memoryPath)
		}, "unknown: shows none"},
	})
}

func TestDiskFacts(t *testing.T) {
	simple := func(p *plain) {
		p.host(`, "SimpleStorage": ` + ref("/simple"))
		p.parts("/simple", `"Devices": [{"Name": "Bay 1", "CapacityBytes": 5}, {"Name": "Bay 2", `+absentPart+`},
			{"Name": "USB_Device2", "Model": "Virtual HDisk Device", "CapacityBytes": 9}]`)
	}
	runFactsCases(t, "disks", func(f driver.Facts) (string, bool) {
		return showEach(f.Disks, func(d driver.DiskFacts) string {
			return fmt.Sprintf("%s %s %d %s %s", d.Name, d.Serial, d.Bytes, d.Media, d.WWN)
		})
	}, []factsCase{
		{"details", func(p *plain) {
			p.drives(`"Name": "Drive", "PhysicalLocation": {"PartLocation": {"ServiceLabel": "Bay 3"}}, "SerialNumber": "A ",
				"CapacityBytes": 7, "MediaType": "HDD", "Identifiers": [{"DurableNameFormat": "NAA", "DurableName": "5C1"}]`,
				`"Name": "M.2", "Protocol": "NVMe", "CapacityBytes": 8`)
		}, "[Bay 3 A 7 hdd 5c1; M.2 8 ssd]"},
		{"not bays, sticks, cards or a second port", func(p *plain) {
			p.drives(`"SerialNumber": "A"`, `"SerialNumber": "A"`, absentPart, `"Name": "Bay 4", "Model": "N/A"`,
				`"SerialNumber": "B", "Protocol": "USB"`, `"Model": "Virtual CDROM0"`, `"Name": "SD Card", "CapacityBytes": 1`)
		}, "[0 A 0]"},
		{"only empty bays", func(p *plain) { p.drives(absentPart) }, "[]"},
		{"a controller that sees none", func(p *plain) { p.drives() }, "unknown: lists no drives"},
		{"one dangles", func(p *plain) {
			p.drives(`"SerialNumber": "A"`, `"SerialNumber": "B"`)
			p.on("GET /drives/1", http.NotFound)
		}, "unknown: drives/1 got 404"},
		{"a controller counts more", func(p *plain) {
			p.parts(storagePath, `"Drives@odata.count": 2, "Drives": [`+ref("/drives/0")+`]`)
		}, "unknown: counts 2 parts"},
		{"another in the chassis", func(p *plain) {
			p.chassis(`, "Drives": ` + ref("/bays"))
			p.parts("/bays", `"SerialNumber": "B"`, `"SerialNumber": "A"`)
		}, "[0 A 0; 0 B 0]"},
		{"the chassis's list dangles", func(p *plain) { p.chassis(`, "Drives": ` + ref("/bays")) }, "[0 A 0]"},
		{"the chassis's list fails", func(p *plain) {
			p.chassis(`, "Drives": ` + ref("/bays"))
			p.on("GET /bays", failing)
		}, "unknown: bays got 500"},
		{"simple storage too", simple, "[0 A 0]"},
		{"only simple storage", func(p *plain) {
			simple(p)
			p.on("GET "+storagePath, http.NotFound)
		}, "[Bay 1 5]"},
	})
}

// adapter gives the chassis a network adapter with one list of ports.
func (p *plain) adapter(list string, ports ...string) {
	p.chassis(`, "NetworkAdapters": ` + ref("/adapters"))
	p.parts("/adapters", `"Model": "CX7", "`+list+`": `+ref("/ports"))
	p.parts("/ports", ports...)
}

func TestNICFacts(t *testing.T) {
	const first, second = `"MACAddress": "00:00:5e:00:53:01"`, `"MACAddress": "00:00:5e:00:53:02"`
	runFactsCases(t, "NICs", func(f driver.Facts) (string, bool) {
		return showEach(f.NICs, func(n driver.NIC) string {
			return fmt.Sprintf("%s %s %s %d", n.Name, n.MAC, n.Model, n.SpeedMbps)
		})
	}, []factsCase{
		{"not a VLAN, an absent one or the link to the BMC", func(p *plain) {
			p.parts(nicsPath, first+`, "EthernetInterfaceType": "Virtual"`, first+`, "SpeedMbps": 4294967295`,
				second+", "+absentPart, `"MACAddress": "02:00:00:00:00:09", "Name": "USB0"`)
		}, "[1 00:00:5e:00:53:01 0]"},
		{"with the ports of adapters", func(p *plain) {
			p.adapter("NetworkDeviceFunctions", `"Ethernet": {`+first+`}`, `"Ethernet": {`+second+`}`,
				`"NetDevFuncType": "InfiniBand"`, `"NetDevFuncType": "FibreChannel"`, `"NetDevFuncType": "Ethernet"`)
		}, "[0 00:00:5e:00:53:01 CX7 0; 0/1 00:00:5e:00:53:02 CX7 0; 0/2 CX7 0]"},
		{"only those", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("Ports", `"CurrentSpeedGbps": 2.5, "Ethernet": {"AssociatedMACAddresses": ["00:00:5e:00:53:02"]}`,
				`"Name": "Port"`)
		}, "[0/0 00:00:5e:00:53:02 CX7 2500; 0/1 CX7 0]"},
		{"adapters that dangle, under a status of success", func(p *plain) {
			p.adapter("Ports")
			p.on("GET /adapters", refuse(http.StatusOK, "ResourceMissingAtURI", "Not found."))
		}, "[0 00:00:5e:00:53:01 0]"},
		{"an adapter without ports", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("Ports")
		}, "unknown: no ports of network adapter 0"},
		{"one fails", func(p *plain) { p.collection(nicsPath, "0", "1") }, "unknown: EthernetInterfaces/1 got 404"},
		{"none", func(p *plain) { p.parts(nicsPath) }, "unknown: lists none"},
	})
}

func TestFirmwareFacts(t *testing.T) {
	inventory := func(p *plain, components ...string) {
		p.resource("/update", `{"FirmwareInventory": `+ref("/firmware")+`}`)
		p.parts("/firmware", components...)
	}
	runFactsCases(t, "firmware", func(f driver.Facts) (string, bool) {
		return showEach(f.Firmware, func(c driver.Component) string { return c.ID + " " + c.Version })
	}, []factsCase{
		{"only what runs here", func(p *plain) {
			p.neighbour("2")
			inventory(p, `"Version": "1"`, `"Version": "2", "Name": "Backup BIOS"`, `"Version": "3", "Active": false`,
				`"Version": "Not Present"`, `"Version": "4", "RelatedItem": [`+ref(systemsPath+"/2/Bios")+`]`)
		}, "[0 1]"},
		{"one fails", func(p *plain) {
			inventory(p, `"Version": "1"`, `"Version": "2"`)
			p.on("GET /firmware/1", failing)
		}, "unknown: firmware/1 got 500"},
		{"no inventory", func(p *plain) {
			p.host(`, "BiosVersion": "1.2", "Links": {"ManagedBy": [` + ref("/managers/0") + `]}`)
			p.parts("/managers", `"FirmwareVersion": "3.4"`)
		}, "[BIOS 1.2; BMC 3.4]"},
		{"no version at all", func(*plain) {}, "unknown: shows no versions"},
	})
}

func TestHealthIsTheWorseOfTheSystemsAndItsParts(t *testing.T) {
	p := newPlain(t)
	for status, want := range map[string]driver.Health{
		`null`: "", `"fine"`: "", `{"Health": "Unknown"}`: "",
		`{"Health": "OK", "HealthRollup": null}`:            driver.HealthOK,
		`{"Health": "OK", "HealthRollup": "warning"}`:       driver.HealthWarning,
		`{"Health": "Critical", "HealthRollup": "Warning"}`: driver.HealthCritical,
	} {
		p.system("On", `, "Status": `+status)
		reading, err := p.Read(t.Context(), p.access)
		ok(t, err)
		equal(t, status, reading, driver.Reading{Power: driver.On, Health: want})
	}
}

func TestFactsSayHowFarTheyCanBeTrusted(t *testing.T) {
	type marks struct{ retry, noDrive, summary bool }
	for name, c := range map[string]struct {
		change func(*plain)
		want   marks
	}{
		"all is read":          {func(*plain) {}, marks{}},
		"a list fails for now": {func(p *plain) { p.on("GET "+cpusPath, failing) }, marks{retry: true}},
		"a list is not there":  {func(p *plain) { p.on("GET "+nicsPath, http.NotFound) }, marks{}},
		"no drive is listed":   {func(p *plain) { p.drives() }, marks{noDrive: true}},
		"the summary stands in": {func(p *plain) {
			p.host(`, "MemorySummary": {"TotalSystemMemoryGiB": 1}`)
			p.on("GET "+memoryPath, failing)
		}, marks{retry: true, summary: true}},
	} {
		p := newPlain(t).furnish()
		c.change(p)
		facts, err := p.Facts(t.Context(), p.access)
		ok(t, err)
		if got := (marks{facts.WorthRetrying, facts.NoDriveListed, facts.MemoryFromSummary}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
