package persistence

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// More reasons, beside the availabilities, why a host is not given out.
const (
	othersData       lifecycle.Availability = "others-data"
	unmanagedNetwork lifecycle.Availability = "unmanaged-network"
	newerRelease     lifecycle.Availability = "newer-release"
)

var obstacles = map[lifecycle.Availability]string{
	lifecycle.Free:             "free",
	lifecycle.InUse:            "in use",
	lifecycle.Unregistered:     "still registering",
	lifecycle.BeingCleaned:     "only waiting to be cleaned (being released or erased)",
	lifecycle.Broken:           "failed",
	lifecycle.Busy:             "busy with an update or a power cycle",
	lifecycle.InMaintenance:    "in maintenance",
	lifecycle.Overridden:       "under a boot override",
	lifecycle.Unreachable:      "unreachable",
	lifecycle.PowerUnavailable: "without power control",
	lifecycle.Locked:           "locked by an operator",
	lifecycle.Blocked:          "blocked until an operator has checked its hardware",
	unmanagedNetwork:           "on an unmanaged network, which allows only a script with completion none",
	newerRelease:               "stored by a newer release of Reeve",
	othersData:                 "holding another tenant's data, waiting to be cleaned (erased or marked clean)",
}

// whyNothingFits names the first need that no host meets: the pool, the selector, the hardware, or being free.
func (s *search) whyNothingFits(ctx context.Context, db postgres.Querier, free int) error {
	message := "no free host"
	if free > 0 {
		message = fmt.Sprintf("no free host for all %d instances, so none was created", len(s.Names))
	}
	refuse := func(why string) error { return &spec.RequestError{Code: spec.CodeNoFreeHost, Message: message + why} }
	if len(s.pools()) == 0 && !s.namedByOperator() {
		return refuse(": " + s.whyNoPool())
	}
	all, err := s.census(ctx, db)
	switch {
	case err != nil:
		return err
	case s.Host != "" && len(all) == 0:
		return unknownHost()
	case s.Host != "":
		return refuse(": " + s.Host + " " + s.whyNotNamed(all[0]))
	}
	inPools := groupsWhere(all, func(g hostGroup) bool { return slices.Contains(s.pools(), g.Pool) })
	suiting := groupsWhere(inPools, func(g hostGroup) bool { return s.suits(s.kinds.of(g.Kind)) })
	var why string
	switch reasons := s.obstaclesOf(suiting); {
	case len(inPools) == 0 && len(s.Selector) > 0:
		why = ": none has the labels of the selector"
	case len(inPools) == 0:
		why = ": none is registered in " + poolsInWords(s.pools())
	case len(suiting) == 0:
		why = ": " + s.whyNoneSuits(inPools)
	case reasons != "" && free > 0 && !s.ByOperator:
		why = ": too few are free, and the other hosts that match are: " + reasons
	case reasons != "":
		why = "; the hosts that match are: " + reasons
	default:
		why = ": fewer hosts than that match"
	}
	return refuse(why + s.unreadHosts(inPools) + s.hostsInOtherPools(all))
}

func groupsWhere(groups []hostGroup, keep func(hostGroup) bool) []hostGroup {
	return slices.DeleteFunc(slices.Clone(groups), func(g hostGroup) bool { return !keep(g) })
}

func poolsInWords(pools []string) string {
	if len(pools) == 1 {
		return "pool " + pools[0]
	}
	return "pools " + strings.Join(pools, ", ")
}

// whyNoPool gives a tenant the same words for every pool that is not its own, whether or not that has hosts.
func (s *search) whyNoPool() string {
	why := "tenant " + s.Tenant + " may rent from no pool"
	if len(s.tenantPools) > 0 {
		why = "tenant " + s.Tenant + " has no pool of this name, only " + poolsInWords(s.tenantPools)
	}
	if !s.ByOperator {
		return why + "; ask an operator for more"
	}
	return why + "; " + s.howToGive(cmp.Or(s.Pool, spec.DefaultPool))
}

func (s *search) howToGive(pool string) string {
	return fmt.Sprintf("name a host, or give the tenant the pool with: reeve tenant update %s --pools %s", s.Tenant,
		strings.Join(slices.Concat(s.tenantPools, []string{pool}), ","))
}

// whyNotNamed follows the name of the one host that is asked for.
func (s *search) whyNotNamed(host hostGroup) string {
	kind := s.kinds.of(host.Kind)
	if s.Pool != "" && host.Pool != s.Pool {
		return "is in pool " + host.Pool + ", not " + s.Pool
	}
	for _, need := range s.Requires {
		switch {
		case !need.KnownOf(kind):
			return "does not meet " + need.String() + ", since its fact " + need.Fact() + " is not known yet"
		case !need.MetBy(kind):
			return "does not meet " + need.String()
		}
	}
	switch {
	case !s.runsImage(kind):
		return "is " + kind.Arch + ", and the image is for " + s.imageArch()
	case host.Obstacle == lifecycle.Free:
		return "has only just become free; ask again"
	}
	return "is " + obstacleInWords(host.Obstacle)
}

func (s *search) whyNoneSuits(groups []hostGroup) string {
	some := func(is func(*spec.Kind) bool) bool {
		return slices.ContainsFunc(groups, func(g hostGroup) bool { return is(s.kinds.of(g.Kind)) })
	}
	none := "none"
	if len(s.Selector) > 0 {
		none = "none with the labels of the selector"
	}
	var unmet []string
	for _, need := range s.Requires {
		if !some(need.MetBy) {
			unmet = append(unmet, need.String())
		}
	}
	switch {
	case len(unmet) > 0:
		return none + " meets " + strings.Join(unmet, " or ")
	case !some(s.Requires.MetBy):
		return none + " meets " + strings.Join(s.Requires.Strings(), " and ") + " together"
	case len(s.Requires) > 0:
		none += " that meets the requirements"
	}
	return none + " has the image's arch, " + s.imageArch()
}

// obstaclesOf gives an operator the counts, and a tenant not even their order.
func (s *search) obstaclesOf(groups []hostGroup) string {
	counts := map[string]int{}
	for _, g := range groups {
		if s.ByOperator || g.Obstacle != lifecycle.Free {
			counts[obstacleInWords(g.Obstacle)] += g.Count
		}
	}
	reasons := slices.Sorted(maps.Keys(counts))
	if s.ByOperator {
		slices.SortStableFunc(reasons, func(a, b string) int { return counts[b] - counts[a] })
		reasons = postgres.Column(reasons, func(words string) string { return fmt.Sprint(counts[words], " ", words) })
	}
	return strings.Join(reasons, "; ")
}

func obstacleInWords(obstacle lifecycle.Availability) string {
	return cmp.Or(obstacles[obstacle], obstacles[newerRelease])
}

// unreadHosts speaks of the hosts that may yet turn out to meet the requirements.
func (s *search) unreadHosts(groups []hostGroup) string {
	unknown := map[string]bool{}
	for _, g := range groups {
		kind := s.kinds.of(g.Kind)
		fails := func(need spec.Requirement) bool { return need.KnownOf(kind) && !need.MetBy(kind) }
		if slices.ContainsFunc(s.Requires, fails) {
			continue
		}
		for _, need := range s.Requires {
			if !need.KnownOf(kind) {
				unknown[need.Fact()] = true
			}
		}
	}
	if len(unknown) == 0 {
		return ""
	}
	words := "; of some hosts these facts are not known yet: " + strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")
	if s.ByOperator {
		words += " (to read them: reeve host refresh NAME, or reeve host inspect NAME)"
	}
	return words
}

// hostsInOtherPools has nothing for a tenant, whose census holds no other pool.
func (s *search) hostsInOtherPools(all []hostGroup) string {
	pools := map[string]bool{}
	for _, g := range all {
		if g.Obstacle == lifecycle.Free && !slices.Contains(s.tenantPools, g.Pool) && s.suits(s.kinds.of(g.Kind)) {
			pools[g.Pool] = true
		}
	}
	if len(pools) == 0 || s.Pool != "" {
		return ""
	}
	const shown = 5
	names := slices.Sorted(maps.Keys(pools))[:min(len(pools), shown)]
	return "; hosts that match are free in " + poolsInWords(names) + ", which tenant " + s.Tenant + " lacks: " +
		s.howToGive(names[0])
}
