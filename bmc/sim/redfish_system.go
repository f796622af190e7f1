package sim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// SystemID is the id of the BMC's ComputerSystem.
func (b *BMC) SystemID() string {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return b.systemID()
}

func (b *BMC) systemID() string {
	if b.isDPU() {
		return "Bluefield"
	}
	return strconv.Itoa(b.place() + 1)
}

func (b *BMC) systemPath() string { return systemsPath + "/" + b.systemID() }

func (b *BMC) serveSystems(c call, rest string) reply {
	id, below, _ := strings.Cut(rest, "/")
	var ids []string
	for _, node := range b.systems() {
		if node.hasBaseboard() {
			if ids = append(ids, node.baseboardID()); id == node.baseboardID() {
				return node.serveBaseboard(c, below)
			}
		}
		if ids = append(ids, node.systemID()); id == node.systemID() {
			return node.serveSystem(c, below)
		}
	}
	return collectionOrNotFound(c, id, "ComputerSystem", ids)
}

func (b *BMC) serveSystem(c call, rest string) reply {
	part, below, _ := strings.Cut(rest, "/")
	switch {
	case rest == "" && c.Method == http.MethodPatch:
		return b.patchSystem(c)
	case rest == "":
		return b.tagged(c, b.system())
	case c.path == b.resetTarget() && !b.faults.has(NoResetAction):
		return b.reset(c)
	case rest == "ResetActionInfo":
		return c.read(resource(c.path, "ActionInfo.v1_1_2", object{"Parameters": []object{
			{"Name": "ResetType", "Required": true, "DataType": "String", "AllowableValues": b.resetTypes()},
		}}))
	case rest == "Settings" && b.hasSettings():
		return b.serveSettings(c)
	case rest == "Bios" && b.faults.has(BlueFieldDialect):
		return internalError()
	case rest == "Bios":
		return c.read(resource(c.path, "Bios.v1_2_0", object{"Attributes": object{}}))
	case part == "EthernetInterfaces":
		return b.serveInterfaces(c, below)
	case rest == nvidiaOEM && b.showsBaseMAC():
		return c.read(b.nvidiaSystem(c.path))
	case b.isDPU():
		return notFound(c)
	case part == "Processors":
		return b.serveProcessors(c, below)
	case part == "Memory":
		return b.serveMemory(c, below)
	case part == "Storage":
		return b.serveStorage(c, below)
	default:
		return notFound(c)
	}
}

func internalError() reply {
	return refusal(http.StatusInternalServerError, "InternalError", "The request failed due to an internal service error.")
}

func (b *BMC) system() object {
	uri := b.systemPath()
	system := resource(uri, "ComputerSystem.v1_20_0", object{
		"SystemType": "Physical", "Manufacturer": vendor, "Model": "Server 1U", "Status": healthy(),
		"SerialNumber": b.serial(), "UUID": b.uuid(false),
		"PowerState": b.reportedPower(), "BootProgress": b.bootProgress(),
		"Bios": link(uri + "/Bios"), "EthernetInterfaces": link(uri + "/EthernetInterfaces"),
		"Actions": object{"#ComputerSystem.Reset": b.resetAction()},
		"Links":   object{"ManagedBy": []object{link(managerPath)}},
	})
	if b.isDPU() {
		system["SystemType"], system["Model"] = "DPU", "DPU"
	} else {
		b.describeHardware(system)
	}
	if b.showsBaseMAC() {
		system["Oem"] = object{"Nvidia": link(uri + "/" + nvidiaOEM)}
	}
	if !b.faults.has(NoBootOverride) {
		system["Boot"] = b.bootProperty(b.currentOverride())
	}
	if b.faults.has(NoResetAction) {
		system["Actions"] = object{}
	}
	if b.faults.has(NoSerial) {
		delete(system, "SerialNumber")
	}
	if b.faults.has(NoBootProgress) {
		delete(system, "BootProgress")
	}
	if b.hasSettings() {
		system["@Redfish.Settings"] = object{
			"@odata.type": "#Settings.v1_3_5.Settings", "SettingsObject": link(uri + "/Settings"),
		}
	}
	if b.faults.has(UnusableIdentity) {
		system["SKU"], system["SerialNumber"], system["UUID"] = b.serial(), "", "00000000-0000-0000-0000-000000000000"
	}
	return system
}

// reportedPower is nil where the BMC says null.
func (b *BMC) reportedPower() *PowerState {
	m := b.m
	state := m.status.Power
	changing := state == PoweringOn || state == PoweringOff
	switch stale := b.faults.has(StaleState); {
	case state == On && b.lacksOS():
		state = "Paused"
	case !b.isDPU() && m.stuckPoweringOff():
		state = PoweringOff
	case changing && b.faults.has(TransitionalState):
		state = [...]PowerState{state, "Reset", "Unknown", "Paused", ""}[b.counts.Requests%5]
	case (stale || m.lags()) && state == PoweringOn:
		state = Off
	case (stale || m.lags()) && state == PoweringOff:
		state = On
	case stale && time.Since(m.settledAt) < m.config.Timing.Glitch:
		state = m.lastPower
	}
	if state == "" {
		return nil
	}
	return &state
}

var progressStates = map[Stage]string{
	StageOff:        "None",
	StagePOST:       "MemoryInitializationStarted",
	StageSetup:      "SetupEntered",
	StageIPXE:       "SystemHardwareInitializationComplete",
	StageHalted:     "SystemHardwareInitializationComplete",
	StageInstalling: "OSBootStarted",
	StageBooting:    "OSBootStarted",
	StageRunning:    "OSRunning",

	StageScheduledWork: "SystemHardwareInitializationComplete",
}

func (b *BMC) bootProgress() object {
	stage := b.m.status.Stage
	if b.isDPU() && stage != StageOff {
		stage = StagePOST
		if b.dpuUp() && !b.lacksOS() {
			stage = StageRunning
		}
	}
	progress := object{"LastState": progressStates[stage], "LastStateTime": b.clock(time.Now())}
	if b.faults.has(BlueFieldDialect) && stage == StageRunning {
		progress["LastState"], progress["OemLastState"] = "OEM", "OsIsRunning"
	}
	return progress
}

func (b *BMC) board() int {
	if b.faults.has(SerialSwapped) {
		return 0x10 + b.slot
	}
	return b.slot
}

func (b *BMC) serial() string {
	if b.board() == 0 && b.m.config.Serial != "" {
		return b.m.config.Serial
	}
	return fmt.Sprintf("SIM%02X%08d", b.board(), b.m.config.Number)
}

func (b *BMC) uuid(swapped bool) string {
	format := "5e1a2b%02x-0102-4304-8506-%012x"
	if swapped {
		format = "%02x2b1a5e-0201-0443-8506-%012x"
	}
	return fmt.Sprintf(format, b.board(), b.m.config.Number)
}
