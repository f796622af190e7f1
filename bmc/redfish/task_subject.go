package redfish

import (
	"cmp"
	"regexp"
	"strings"
)

// subject is what a task is about, as far as it tells.
type subject int

const (
	subjectUnexplained subject = iota
	subjectOther
	subjectFirmware
	subjectErase
)

var (
	namesErase    = regexp.MustCompile(`(?i)eras[ei]|saniti|\bwip(e|ing)`)
	namesFirmware = regexp.MustCompile(`(?i)updat(e|ing)|upgrad|firmware|upload|install|flash|rollback|` +
		`(^|[^a-z])fw([^a-z]|$)|` +
		`(writ|programm)(e|ing) (\w+ ){0,2}(image|bios|uefi|cpld|rom)\b`)
	// A job that configures a storage controller is also how some BMCs erase a drive.
	namesStorageJob = regexp.MustCompile(
		`(?i)(raid|storage|disk|drive|NoReboot).*config|config.*(raid|storage|disk|drive)`)
	namesPlainOther = regexp.MustCompile(`(?i)export|dump|diagnos|volume|virtual ?disk`)
	namesOther      = regexp.MustCompile(`(?i)reset|reboot|restart|shutdown|` +
		`power[ _-]?(on|off|up|down|cycle|control|action|state)|` +
		`\blogs?\b|LogService|collect|initiali[sz]|rebuild|consistency|config|settings|` +
		`certificate|inventory|virtual ?media|^wait$`)
)

// subject believes what a task calls itself before what its messages mention, and in each the
// harmful reading before the harmless one.
func (t *task) subject() subject {
	said := t.said()
	details := t.Description + " " + said.signs()
	switch declared := t.declaredSubject(); {
	case said.fromRegistry("Update"):
		return max(declared, subjectFirmware)
	case declared != subjectUnexplained:
		return declared
	case namesErase.MatchString(details):
		return subjectErase
	case namesFirmware.MatchString(details):
		return subjectFirmware
	case namesPlainOther.MatchString(said.signs()):
		return subjectOther
	}
	return subjectUnexplained
}

// declaredSubject goes by the task's name and type, and by the request that started it.
func (t *task) declaredSubject() subject {
	job := t.vendorsView()
	switch names := cmp.Or(t.Command,
		strings.Join([]string{t.Name, t.JobType, job.Name, job.JobType, t.Payload.Target}, " ")); {
	case namesErase.MatchString(names):
		return subjectErase
	case namesFirmware.MatchString(names):
		return subjectFirmware
	case namesPlainOther.MatchString(names), namesOther.MatchString(names) && !namesStorageJob.MatchString(names):
		return subjectOther
	}
	return subjectUnexplained
}

func (t *task) mentionsFirmware() bool {
	said := t.said()
	return said.fromRegistry("Update") ||
		namesFirmware.MatchString(strings.Join([]string{t.title(), t.Description, t.Payload.Target, said.signs()}, " "))
}

// title names the task for an operator.
func (t *task) title() string {
	return cmp.Or(t.Name, t.vendorsView().Name, t.JobType, "task "+t.id())
}

// uniqueID is the id under which a BMC may show the same work as a task and as a job. It is empty
// for a bare number, which each list counts up by itself.
func (l link) uniqueID() string {
	if strings.Trim(l.id(), "0123456789./") == "" {
		return ""
	}
	return l.id()
}
