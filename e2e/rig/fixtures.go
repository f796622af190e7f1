//go:build e2e || bench

package rig

import (
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/bmc/sim"
)

// ServeImages gives the URL of the simulator's image server, which runs until the test ends.
func ServeImages(t testing.TB) string {
	t.Helper()
	images, stop, err := sim.ServeImages(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return images
}

// Network gives a network for simulated machines' BMCs, which is closed when the test ends.
func Network(t testing.TB, config sim.NetworkConfig) *sim.Network {
	t.Helper()
	network, err := sim.NewNetwork(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Close)
	return network
}

// Operator gives a client with the admin token of a node that has started.
func (n *Node) Operator(t testing.TB) *client.Client {
	t.Helper()
	api, err := client.New(client.Options{Server: n.APIURL, Token: n.Token()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(api.Close)
	return api
}
