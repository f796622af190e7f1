package actors

import (
	"context"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// addStoreAnswers completes a reading with what spans hosts. It comes after the BMCs, so that a baseline's word is
// fresh when its image is sent.
func (c *bmcCaller) addStoreAnswers(ctx context.Context, inputs readInputs, observed *lifecycle.Observed) {
	keys := lifecycle.LeftDataKeys(inputs.spec.MACs, inputs.learnsMACs, observed.BMCs)
	if keys == nil && !observed.Baseline {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if keys != nil {
		var err error
		if observed.BMCs[spec.HostTarget].LeftData, err = c.store.LeftData(ctx, keys); err != nil {
			// The systems stay unidentified, or the host could be rented out with somebody's data on it.
			for i := range observed.BMCs {
				observed.BMCs[i].System = nil
			}
			observed.BMCs[spec.HostTarget].Err = &driver.BMCError{
				Kind: driver.Temporary, Message: "the database did not say whether this machine was registered before",
			}
		}
	}
	if observed.Baseline {
		// Without an answer no image is sent, and the next reading asks again.
		observed.BaselineAnswer, _ = c.store.AskBaseline(ctx, inputs.name, inputs.spec.Labels, inputs.update)
	}
}
