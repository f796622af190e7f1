package migrations_test

import (
	"reflect"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// feature is what a dump holds beside its host in each state.
type feature struct {
	// schema is that of the first release whose dump has it. From then on, what check expects cannot change.
	schema int64
	// use stores it in a new site, and check finds it in a restored one.
	use, check func(*site)
}

const (
	secondReleaseSchema = 28

	// featurePrefix begins the names of the features' hosts.
	featurePrefix = "with-"
)

var features = []feature{
	// This comes first, since it prunes all events before it.
	{secondReleaseSchema, (*site).pruneEvents, (*site).checkPrunedEvents},
	{secondReleaseSchema, (*site).fillCatalogs, (*site).checkCatalogs},
	{secondReleaseSchema, (*site).installImages, (*site).checkImageInstalls},
	{secondReleaseSchema, (*site).eraseByAgent, (*site).checkAgentErase},
	{secondReleaseSchema, (*site).loseGPU, (*site).checkLostGPU},
	{secondReleaseSchema, (*site).refuseLogin, (*site).checkRefusedLogin},
	{secondReleaseSchema, (*site).lock, (*site).checkLock},
	{secondReleaseSchema, (*site).registerIPMI, (*site).checkIPMI},
	{secondReleaseSchema, (*site).rotatePasswords, (*site).checkPasswords},
	{secondReleaseSchema, (*site).removeRentedHost, (*site).checkRemovedHost},
	{secondReleaseSchema, (*site).rollOutInStages, (*site).checkStagedRollout},
	{secondReleaseSchema, (*site).grantAccess, (*site).checkAccess},
	{secondReleaseSchema, (*site).meetUnknownMachine, (*site).checkUnknownMachine},
}

// readyHost registers a feature's host, and gives its machine once the host is free and has its facts.
func (s *site) readyHost(name string, edit func(*spec.HostFields)) *machine {
	m := s.newMachine(lifecycle.EraseAgent)
	m.facts = gpuServer
	m.register(featurePrefix+name, edit)
	m.runUntil(func(h *lifecycle.Host) bool { return h.State == lifecycle.Ready && !h.AwaitsFacts() })
	return m
}

func plainHost(*spec.HostFields) {}

// restoredHost gives the machine of a feature's host in a restored site.
func (s *site) restoredHost(name string) *machine {
	m := s.resume(featurePrefix+name, lifecycle.EraseAgent)
	m.facts = gpuServer
	return m
}

func expect[T any](s *site, what string, got, want T) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
