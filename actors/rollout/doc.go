// Package rollout brings hosts to their firmware baselines.
//
// It keeps nothing in memory between passes and touches no BMC's power: it reads versions, and
// asks hosts' actors for updates. The bounds that matter, slots and failures, are checked in the
// transaction that grants a slot, so a pass is safe to repeat, or to run on two nodes at once.
package rollout
