package api

import (
	"net/http"
	"slices"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/persistence"
)

// Filters are those that the lists of hosts and of instances share. All that are given must hold.
type Filters struct {
	Name   string   `query:"name" doc:"The exact name."`
	State  string   `query:"state" doc:"The host's state, or a family of states such as Reprovisioning." example:"Assigned/Ready"`
	Status string   `query:"status" enum:"Provisioning,Ready,Rebooting,Rescue,Updating,Terminating,Failed" doc:"The instance's status."`
	Tenant string   `query:"tenant" doc:"The instance's tenant."`
	Labels []string `query:"label,explode" nullable:"false" doc:"KEY=VALUE. Repeat it for each label that must match." example:"gpu=h100"`
}

func (f *Filters) parse(c *call) (filter persistence.Filter, err error) {
	filter = persistence.Filter{Name: f.Name, Tenant: c.TenantFilter(f.Tenant), Status: lifecycle.InstanceStatus(f.Status)}
	if err = checkFilters("name", f.Name, "tenant", f.Tenant); err == nil {
		filter.Labels, err = parseSelector(f.Labels)
	}
	if err == nil && f.State != "" {
		filter.States, err = parseStates(f.State)
	}
	return filter, err
}

func parseSelector(pairs []string) (spec.Labels, error) {
	selector := spec.Labels{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if earlier, twice := selector[key]; twice && earlier != value {
			return nil, problem.Invalid("label", "asks for two values of one key, which nothing has")
		}
		if !found {
			return nil, problem.Invalid("label", "must be KEY=VALUE")
		}
		selector[key] = value
	}
	if refusal := selector.Check("label"); refusal != nil {
		return nil, refusal
	}
	return selector, nil
}

func parseStates(text string) ([]lifecycle.State, error) {
	var picked []lifecycle.State
	var all []string
	for _, state := range lifecycle.States() {
		family, _, _ := strings.Cut(string(state), "/")
		if strings.EqualFold(text, string(state)) || strings.EqualFold(text, family) {
			picked = append(picked, state)
		}
		all = append(all, string(state))
	}
	if picked == nil {
		return nil, problem.Invalid("state",
			"must be one of these, or the part of one before its slash: "+strings.Join(all, ", "))
	}
	return picked, nil
}

// parseWorkflow gives the empty workflow, which picks all, for the empty text.
func parseWorkflow(text string) (lifecycle.Workflow, error) {
	all := each(lifecycle.Workflows(), func(workflow lifecycle.Workflow) string { return string(workflow) })
	if text != "" && !slices.Contains(all, text) {
		return "", problem.Invalid("workflow", "must be one of these: "+strings.Join(all, ", "))
	}
	return lifecycle.Workflow(text), nil
}

// unlessNamed has a list count as heavy work, but for the look-up of one name.
func unlessNamed(r *http.Request) bool { return r.URL.Query().Get("name") == "" }

// checkFilters refuses a value that nothing can be named, given the parameters' names and values in turn.
func checkFilters(namesAndValues ...string) error {
	for i := 0; i < len(namesAndValues); i += 2 {
		if value := namesAndValues[i+1]; value != "" {
			if refusal := spec.CheckHostName(value); refusal != nil {
				return problem.Invalid(namesAndValues[i], refusal.Message)
			}
		}
	}
	return nil
}
