package redfish

import (
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/redfish/redfishtest"
)

func TestMACsOfASystem(t *testing.T) {
	const (
		own, onAdapter = "00:00:5e:00:53:01", "00:00:5e:00:53:02"
		adapterPort    = `"AssociatedNetworkAddresses": ["` + onAdapter + `"]`
	)
	blueField := func(p *plain) {
		p.host(`, "Model": "BlueField-3", "Oem": {"Nvidia": ` + ref("/oem") + `}`)
	}
	for _, c := range []struct {
		name   string
		change func(p *plain)
		want   string
	}{
		{"not the link to the BMC, nor what many machines share", func(p *plain) {
			p.parts(nicsPath, `"MACAddress": "`+own+`"`, `"MACAddress": "B0:3A:F2:B6:05:9F"`,
				`"MACAddress": "88:88:88:88:87:88"`, `"MACAddress": "02:00:00:00:00:01", "UefiDevicePath": "Pci(0x1)/USB(0x2)"`,
				`"MACAddress": "02:00:00:00:00:02", "IPv4Addresses": [{"Address": "169.254.0.2"}]`)
		}, own},
		{"a real NIC on USB", func(p *plain) { p.parts(nicsPath, `"MACAddress": "`+own+`", "Name": "USB LAN"`) }, own},
		{"no adapter beside interfaces", func(p *plain) { p.adapter("NetworkPorts", adapterPort) }, own},
		{"adapters in place of interfaces", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("NetworkPorts", adapterPort, `"ActiveLinkTechnology": "InfiniBand"`)
		}, onAdapter},
		{"not while the interfaces fail", func(p *plain) {
			p.on("GET "+nicsPath, failing)
			p.adapter("NetworkPorts", adapterPort)
		}, ""},
		{"not if a port has no address", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("NetworkPorts", adapterPort, `"Name": "Port 2"`)
		}, ""},
		{"not if there are more interfaces than ports", func(p *plain) {
			p.parts(nicsPath, `"MACAddress": ""`, `"MACAddress": ""`)
			p.adapter("NetworkPorts", adapterPort)
		}, ""},
		{"not if an adapter dangles", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("NetworkPorts", adapterPort)
			p.collection("/adapters", "0", "1")
		}, ""},
		{"not those in a chassis that hosts share", func(p *plain) {
			p.parts(nicsPath)
			p.adapter("NetworkPorts", adapterPort)
			p.neighbour("1")
		}, ""},
		{"the base MAC of a BlueField comes first", func(p *plain) {
			blueField(p)
			p.resource("/oem", `{"BaseMAC": "00005e0053aa"}`)
		}, "00:00:5e:00:53:aa, " + own},
		{"a BlueField whose GUID is a placeholder", func(p *plain) {
			blueField(p)
			p.on("GET /oem", http.NotFound)
			p.resource("/update/FirmwareInventory/DPU_SYS_IMAGE", `{"Version": "0004:4bff:fedc:def0"}`)
		}, own},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPlain(t).furnish()
			c.change(p)
			found, err := p.Identify(t.Context(), p.access)
			ok(t, err)
			equal(t, "MACs", join(found.MACs), c.want)
		})
	}
}

func TestPublishedMACs(t *testing.T) {
	for _, row := range []struct{ tree, id, macs string }{
		{"dmtf-rackmount1", "", "12:44:6a:3b:04:11, aa:bb:cc:dd:ee:00, 12:44:6a:3b:88:90"},
		{"dell-idrac9-r750", "", "c8:4b:d6:7b:ab:93, c8:4b:d6:7b:ab:92, a0:88:c2:08:54:5c, a0:88:c2:0c:b8:04"},
		{"hpe-ilo5-dl385", "", "50:7c:6f:11:f2:a6, 50:7c:6f:11:f2:a7, 50:7c:6f:11:f2:a8, 50:7c:6f:11:f2:a9, " +
			"88:e9:a4:87:42:c8, 88:e9:a4:80:9d:a2, b8:3f:d2:d7:f7:4a"},
		{"supermicro-sys821ge", "", "94:6d:ae:91:fb:22, 94:6d:ae:91:09:c2, 94:6d:ae:91:6a:9a, 94:6d:ae:91:67:6a, " +
			"94:6d:ae:91:dd:1a, 94:6d:ae:91:75:9a, 94:6d:ae:91:75:ba, 94:6d:ae:91:73:8a, 7c:c2:55:79:3f:8e, " +
			"7c:c2:55:79:3f:8f, 94:6d:ae:b2:b1:4e"},
		{"nvidia-bluefield3", "", "5c:25:73:08:f3:52, 5c:25:73:08:f3:53, " +
			"5c:25:73:08:f3:62, 5c:25:73:08:f3:63, 5c:25:73:08:f3:76"},
		{"nvidia-gb200", "", ""},
		{"cray-ex425", "Node0", "00:40:a6:83:52:5f"},
		{"cray-ex425", "Node1", "00:40:a6:83:52:60"},
		{"openbmc-stock", "", ""},
	} {
		t.Run(row.tree+"/"+row.id, func(t *testing.T) {
			access := publishedAccess(redfishtest.Serve(t, "../..", row.tree))
			access.SystemID = row.id
			found, err := newClient(t, driver.Options{}).Identify(t.Context(), access)
			ok(t, err)
			equal(t, "MACs", join(found.MACs), row.macs)
		})
	}
}
