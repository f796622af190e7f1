package redfish

import (
	"regexp"
	"slices"
	"strings"
)

// restarts is what a BMC's messages ask to have restarted. They may ask without saying what.
type restarts struct{ ofBMC, ofHost bool }

const restartVerb = `(reset|restart|reboot|power[ -]?cycl)`

// restartOf matches both "reset the BMC" and "the BMC must be reset", and ids such as SystemResetRequired.
func restartOf(nouns string) string {
	return `\b(` + nouns + `)[ .]?((must|needs?|has|requires|should|is|to|be|an?) )*` + restartVerb +
		`|` + restartVerb + `\w* (of )?(the |your )?(` + nouns + `)\b`
}

var (
	speaksOfRestart = regexp.MustCompile(`(?i)` + restartVerb + `|\b(a/?c|dc) cycle`)
	demands         = regexp.MustCompile(`(?i)requir|\bneed|\bmust\b|\bplease\b|\bpending\b|await|\buntil\b|\bnext\b|` +
		`(take|takes|become|becomes) (effect|active)|(effective|activated|applied|runs) (only )?(after|on|upon)|` +
		`to (activate|apply|complete|finish|run|use)`)
	deniesRestart = regexp.MustCompile(`(?i)\bno (\w+ )?` + restartVerb +
		`|not (be )?(requir|need|necessary)|\bno need|\bwithout\b|` +
		`automatically|will (now )?` + restartVerb + `|is (resetting|restarting|rebooting)`)
	restartOfBMC = regexp.MustCompile(`(?i)/Managers/|` +
		restartOf(`bmc|manager|management controller|service processor|idrac|ilo|xcc`))
	restartOfHost = regexp.MustCompile(`(?i)/Systems/|/Chassis/|power[ -]?cycl|\b(a/?c|dc) cycle|` +
		restartOf(`(computer)?system|server|host|chassis`))
)

func (m message) awaitsRestart() bool {
	said := m.name() + " " + m.Message
	return m.name() == "AwaitToActivate" ||
		speaksOfRestart.MatchString(said) && demands.MatchString(said) && !deniesRestart.MatchString(said)
}

// defers is true of a message that leaves work to a restart.
func (m message) defers() bool {
	return m.awaitsRestart() || writesInNextBoot.MatchString(m.name()+" "+m.Message)
}

func (m messages) awaitRestart() bool { return slices.ContainsFunc(m, message.awaitsRestart) }

func (m messages) restarts() restarts {
	var asked restarts
	for _, one := range m {
		if !one.awaitsRestart() {
			continue
		}
		said := strings.Join(append([]string{one.name(), one.Message, one.Resolution}, one.Args...), "; ")
		// A manager's own reset may be of the type PowerCycle.
		onlyManager := strings.Contains(said, "Manager.Reset") && !strings.Contains(said, "ComputerSystem.Reset")
		asked.ofBMC = asked.ofBMC || restartOfBMC.MatchString(said)
		asked.ofHost = asked.ofHost || restartOfHost.MatchString(said) && !onlyManager
	}
	return asked
}
