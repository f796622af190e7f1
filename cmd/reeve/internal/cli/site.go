package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func siteCommand() *cobra.Command {
	return Group(&cobra.Command{Use: "site", Short: "See the whole site, and pause or resume it (operators)"},
		command("status", "Show the hosts by state, any pause and current warnings", func(s *session, _ []string) error {
			site, err := s.api.Site(s.ctx)
			if err == nil {
				result(s, site, func() { printFields(s.out, siteFields(s.api.Server(), site)...) })
			}
			return err
		}),
		command("pause", "Stop every BMC write, allocation and deadline, and boot every host from disk",
			func(s *session, _ []string) error {
				site, err := s.api.PauseSite(s.ctx)
				if err == nil {
					done(s, site, "The site is paused. To go on: reeve site resume")
				}
				return err
			}),
		command("resume", "End a pause", func(s *session, _ []string) error {
			site, err := s.api.ResumeSite(s.ctx)
			if err == nil {
				done(s, site, "The site is running.")
			}
			return err
		}))
}

func siteFields(server string, site wire.Site) []shownField {
	state := field("Site", "running").in(good)
	if site.Paused {
		state = field("Site", join(" ", "paused", when(site.PausedBy != "", "by "+site.PausedBy),
			when(site.PausedAt != nil, "at "+optionalMoment(site.PausedAt))),
			"to go on: reeve site resume").in(bad)
	}
	total := 0
	for _, hosts := range site.Hosts {
		total += hosts
	}
	hosts := []string{number(total)}
	for _, name := range slices.Sorted(maps.Keys(site.Hosts)) {
		if n := site.Hosts[name]; n > 0 {
			hosts = append(hosts, pad(number(n), len(hosts[0]))+"  "+name)
		}
	}
	hosts[0] += "  in all"
	shown := []shownField{field("Server", server), field("Version", site.Version), state, field("Hosts", hosts...)}
	for _, warning := range site.Warnings {
		shown = append(shown, field("Warning", warning.Message).in(busy))
	}
	return shown
}
