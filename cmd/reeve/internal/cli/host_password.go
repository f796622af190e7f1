package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func rotatePasswordCommand() *cobra.Command {
	var selection hostSelection
	action := lifecycle.ActionRotatePassword
	cmd := command(string(action)+" [NAME]", action.Action().Summary, func(s *session, args []string) error {
		hosts, err := selection.hosts(s, args)
		if err != nil {
			return err
		}
		var rotation wire.PasswordRotation
		if rotation.Password, err = s.optionalPassword("password-file", "New BMC password"); err != nil {
			return err
		}
		refusals := s.changeHosts(&hosts, func(name string) (wire.Host, error) {
			return s.api.RotatePassword(s.ctx, name, rotation)
		})
		if len(hosts.Items) == 0 {
			return refusals
		}
		filter := client.HostFilter{Labels: selection.labels, Name: strings.Join(args, "")}
		if s.waits() {
			err = s.awaitPasswords(hosts.Items, filter)
		}
		if err == nil {
			err = s.reportPasswords(hosts, len(args) > 0)
		}
		return joinErrors(refusals, err)
	})
	cmd.Long = "Change the password on the BMCs of a host and its DPUs, and on record for every host that\n" +
		"shares one of them. The old one is kept until the new one has logged in.\n\n" +
		"Without --password-file each BMC gets a random password, which only Reeve knows. Rotate to\n" +
		"one that you know before you remove the host."
	cmd.Example = "  reeve host rotate-password r1-n1 --wait\n" +
		"  reeve host rotate-password --selector rack=r1 --password-file - --wait"
	cmd.Flags().String("password-file", "", "Read the new password from `FILE`, or - for standard input.")
	selection.add(cmd)
	addWaitFlags(cmd, "each BMC has taken or refused it")
	return completing(hostNames, cmd)
}

// passwordProblems is empty while a rotation is going well, and after one that has.
func passwordProblems(h wire.Host) (problems []string) {
	for _, condition := range h.Conditions {
		if code := lifecycle.ConditionCode(condition.Code); code == lifecycle.PasswordNotChanged ||
			code == lifecycle.PasswordInDoubt {
			problems = append(problems, h.Name+": "+condition.Message)
		}
	}
	return problems
}

// awaitsPassword is false for a change in doubt, which may take an hour or need an operator.
func awaitsPassword(h wire.Host) bool {
	return h.RotatingPassword && !slices.ContainsFunc(h.Conditions, func(c wire.Condition) bool {
		return c.Code == string(lifecycle.PasswordInDoubt)
	})
}

// awaitPasswords keeps the hosts, which are in the order of their names, up to date until none is at work.
func (s *session) awaitPasswords(hosts []wire.Host, filter client.HostFilter) error {
	noted := 0
	return s.poll("reeve host explain "+hosts[0].Name, func(ctx context.Context, p *progress) (bool, error) {
		latest, err := s.api.Hosts(ctx, filter)
		if err != nil {
			return false, err
		}
		ended := len(hosts)
		for _, host := range latest.Items {
			if i, ours := slices.BinarySearchFunc(hosts, host.Name, func(h wire.Host, name string) int {
				return strings.Compare(h.Name, name)
			}); ours {
				if hosts[i] = host; awaitsPassword(host) {
					ended--
				}
			}
		}
		text := fmt.Sprintf("%d of %s done", ended, count(len(hosts), "host"))
		p.show(func() string { return bar(ended, len(hosts)) + "  " + text })
		if s.log.terminal == nil && ended != noted {
			noted = ended
			p.note(text)
		}
		return ended == len(hosts), nil
	})
}

func (s *session) reportPasswords(list wire.List[wire.Host], named bool) error {
	hosts := list.Items
	var problems []string
	changed := 0
	for _, host := range hosts {
		switch own := passwordProblems(host); {
		case own != nil:
			problems = append(problems, own...)
		case host.RotatingPassword:
			problems = append(problems, host.Name+": it was removed, or lost its labels, before its change had ended")
		default:
			changed++
		}
	}
	switch {
	case !named && s.waits():
		done(s, list, "The BMCs of %d of %s have their new passwords.", changed, count(len(hosts), "host"))
	case !named:
		done(s, list, "The BMCs of %s are getting new passwords.", count(len(hosts), "host"))
	default:
		done(s, hosts[0], "The BMCs of host %s %s new passwords.", hosts[0].Name,
			cmp.Or(when(!s.waits(), "are getting"), when(changed == 0, "do not all have"), "have their"))
	}
	if changed > 0 || !s.waits() {
		s.hint("Earlier backups have only the old passwords. When this has ended, run: reeve backup FILE")
	}
	if s.waits() && changed < len(hosts) {
		return exitf(exitFailed, "not every password was changed:").with(problems...)
	}
	return nil
}

func (s *session) confirmForgettingPasswords(h wire.Host) error {
	if h.PasswordRotatedAt == nil && !h.RotatingPassword {
		return nil
	}
	return s.confirm("This makes Reeve forget a rotated BMC password of host %s, which nobody else may know. "+
		"To set one that you know, first run: reeve host rotate-password %[1]s --password-file -", h.Name)
}

func passwordField(h wire.Host) shownField {
	if h.RotatingPassword {
		return field("BMC password", "being changed").in(busy)
	}
	return field("BMC password", when(h.PasswordRotatedAt != nil, "rotated at "+optionalMoment(h.PasswordRotatedAt)))
}
