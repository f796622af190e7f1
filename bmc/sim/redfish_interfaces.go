package sim

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	nvidiaOEM        = "Oem/Nvidia"
	dpuSystemImageID = "DPU_SYS_IMAGE"
)

func (b *BMC) serveInterfaces(c call, id string) reply {
	var ids []string
	for i, mac := range b.listedMACs() {
		ids = append(ids, "NIC"+strconv.Itoa(i+1))
		if id != ids[i] {
			continue
		}
		if b.faults.has(MACSpellings) {
			mac = strings.ToUpper(strings.ReplaceAll(mac, ":", "-"))
		}
		return c.read(resource(c.path, "EthernetInterface.v1_9_0", object{
			"Name": id, "MACAddress": mac, "PermanentMACAddress": mac, "SpeedMbps": nicSpeedMbps, "Status": healthy(),
		}))
	}
	return collectionOrNotFound(c, id, "EthernetInterface", ids)
}

func (b *BMC) listedMACs() []string {
	switch {
	case b.faults.has(UnusableIdentity):
		// The first is the link between host and BMC, which is the same in every machine.
		return []string{"be:3a:f2:b6:05:9f", "Not Available", "", "00:00:00:00:00:00"}
	case b.faults.has(NoMACs), b.faults.has(MACsOnlyWhileOn) && !b.m.pastPOST():
		return nil
	case b.slot == 1 && b.faults.has(MACsOnDPU):
		// The last is the DPU's own management port.
		return macTexts(append(b.m.ports(), b.m.mac(b.slot, 0)))
	case b.isDPU():
		return macTexts(b.m.factoryPorts(b.slot))
	case b.faults.has(MACsOnDPU), b.faults.has(BaseMACOnDPU):
		return nil
	default:
		return macTexts(b.m.ports())
	}
}

// A BlueField-3 lists only the ports of its own OS as interfaces. The host's first port has its base MAC, which it
// shows in an OEM resource and inside the GUID that stands as a firmware version.
func (b *BMC) showsBaseMAC() bool { return b.slot == 1 && b.faults.has(BaseMACOnDPU) }

func (b *BMC) nvidiaSystem(uri string) object {
	return resource(uri, "NvidiaComputerSystem.v1_0_0", object{
		"BaseMAC": hex.EncodeToString(b.m.ports()[0]), "Mode": "DpuMode",
	})
}

func (b *BMC) listedFirmware() []component {
	if !b.showsBaseMAC() {
		return b.firmware
	}
	mac := []byte(b.m.ports()[0])
	guid := fmt.Sprintf("%x:%x03:00%x:%x", mac[:2], mac[2:3], mac[3:4], mac[4:])
	return append(slices.Clone(b.firmware), component{id: dpuSystemImageID, running: guid, previous: guid})
}
