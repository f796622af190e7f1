package api

import (
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func showWaysOut(h *lifecycle.Host, ways []lifecycle.WayOut) []wire.WayOut {
	return each(ways, func(way lifecycle.WayOut) wire.WayOut {
		return wire.WayOut{Action: string(way.Action), Command: commandFor(way, h), Effect: way.Effect}
	})
}

// irregularCommands has the ways out whose command is not named like their action.
var irregularCommands = map[lifecycle.ActionID]string{
	lifecycle.ActionResumeSite:        "reeve site resume",
	lifecycle.ActionClearBootOverride: "reeve host boot-override NAME --clear",
	lifecycle.ActionEndMaintenance:    "reeve host maintenance NAME off",
	lifecycle.ActionCorrectBMC:        "reeve host update NAME --help",
	lifecycle.ActionApplyUpdates:      "reeve instance reboot NAME --apply-updates",
	lifecycle.ActionReinstall:         "reeve instance reboot NAME --custom-ipxe",
}

// correctingCommands are those of [lifecycle.ActionCorrectInstall].
var correctingCommands = map[lifecycle.InstallPart]string{
	lifecycle.InstallScript:   "reeve instance reboot NAME --custom-ipxe --ipxe-script FILE",
	lifecycle.InstallImage:    "reeve instance reinstall NAME --image IMAGE",
	lifecycle.InstallRootDisk: "reeve instance reinstall NAME --root-disk serial=SERIAL",
}

// commandFor writes a way out as a command line. The server does that, so that the console, and a command line that
// is older than the action, can show it too.
func commandFor(way lifecycle.WayOut, host *lifecycle.Host) string {
	group, name := "host", host.Name
	if way.ForTenant {
		group, name = "instance", host.Instance.ID
	}
	if way.Action == lifecycle.ActionCorrectInstall {
		return strings.Replace(correctingCommands[host.PartToCorrect()], "NAME", name, 1)
	}
	// An image is no custom iPXE, and every command line that knows images has the command reinstall.
	ofImage := way.Action == lifecycle.ActionReinstall && host.Instance.Spec.Image != nil
	if command, irregular := irregularCommands[way.Action]; irregular && !ofImage {
		return strings.Replace(command, "NAME", name, 1)
	}
	return "reeve " + group + " " + string(way.Action) + " " + name
}
