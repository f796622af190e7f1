//go:build bench

package main

import (
	"fmt"
	"time"
)

// timings are the times of one kind of request, which should always be accepted.
type timings struct {
	took   []time.Duration
	failed int
	// cause is that of the latest failure.
	cause string
}

func (t *timings) add(answer reply) {
	t.took = append(t.took, answer.took)
	if !answer.accepted() {
		t.failed, t.cause = t.failed+1, answer.cause
	}
}

// against is the ratio of the medians.
func (t timings) against(baseline timings) float64 {
	return quantile(t.took, 0.5).Seconds() / quantile(baseline.took, 0.5).Seconds()
}

func (t timings) String() string {
	text := fmt.Sprintf("median %s and p90 %s of %d", rounded(quantile(t.took, 0.5)), rounded(quantile(t.took, 0.9)),
		len(t.took))
	if t.failed > 0 {
		text += fmt.Sprintf(", of which %d failed (%s)", t.failed, t.cause)
	}
	return text
}
