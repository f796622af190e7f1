package cli

import "golang.org/x/sync/errgroup"

// changeEach makes a request for each of the named things, a few at a time, and goes on past a
// refusal. It gives what was changed, and an error that lists the rest.
func changeEach[Item any](s *session, subjects []string, change func(i int) (Item, error)) ([]Item, error) {
	const atOnce = 8
	items, errs := make([]Item, len(subjects)), make([]error, len(subjects))
	p := startProgress(s.log)
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range subjects {
		p.show(func() string { return bar(i, len(subjects)) })
		group.Go(func() error {
			items[i], errs[i] = change(i)
			return errs[i]
		})
	}
	first := group.Wait()
	p.stop()
	changed, refusals := []Item{}, []string{}
	for i, err := range errs {
		if err == nil {
			changed = append(changed, items[i])
		} else {
			refusals = append(refusals, subjects[i]+": "+err.Error())
		}
	}
	if first == nil || len(subjects) == 1 {
		return changed, first
	}
	return changed, exitf(ExitCode(first), "%d of %d requests failed:", len(refusals), len(subjects)).with(refusals...)
}
