package bmc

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
	namesFirmware = regexp.MustCompile(`(?i)updat(e|ing)|upgrad|firmware|upload|install|flash|rollback|(^|[^a-z])fw([^a-z]|$)`)
	// A job that configures a storage controller is also how some BMCs erase a drive.
	namesStorageJob = regexp.MustCompile(`(?i)(raid|storage|NoReboot).*config|config.*(raid|storage)`)
	namesPlainOther = regexp.MustCompile(`(?i)export|dump|diagnos|volume|virtual ?disk`)
	namesOther      = regexp.MustCompile(`(?i)reset|reboot|restart|shutdown|power[ _-]?(on|off|up|down|cycle|control|action|state)|` +
		`\blogs?\b|LogService|collect|initiali[sz]|rebuild|consistency|config|settings|certificate|inventory|virtual ?media|^wait$`)
)

// subject believes what a task calls itself before what its messages mention, and in each the
// harmful reading before the harmless one.
func (t *task) subject() subject {
	job, said := t.vendorsView(), t.said()
	title := cmp.Or(t.Command, strings.Join([]string{t.Name, t.JobType, job.Name, job.JobType, t.Payload.Target}, " "))
	details := t.Description + " " + said.signs()
	switch {
	case namesErase.MatchString(title):
		return subjectErase
	case namesFirmware.MatchString(title), said.fromRegistry("Update"):
		return subjectFirmware
	case namesPlainOther.MatchString(title), namesOther.MatchString(title) && !namesStorageJob.MatchString(title):
		return subjectOther
	case namesErase.MatchString(details):
		return subjectErase
	case namesFirmware.MatchString(details):
		return subjectFirmware
	case namesPlainOther.MatchString(said.signs()):
		return subjectOther
	}
	return subjectUnexplained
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
