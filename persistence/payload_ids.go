package persistence

import (
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// payloadID names one of the large values of a tenant's instance spec by its content.
type payloadID string

// payloadIDs are those of one instance spec. An empty one says that the value is stored with the rest of the spec.
type payloadIDs struct {
	script, userData, networkConfig, labels        payloadID
	imageURL, armedImageURL, sshKeys, rescueScript payloadID
}

// columns gives the ids in the order of their columns in instances.
func (ids *payloadIDs) columns() []*payloadID {
	return []*payloadID{&ids.script, &ids.userData, &ids.networkConfig, &ids.labels,
		&ids.imageURL, &ids.armedImageURL, &ids.sshKeys, &ids.rescueScript}
}

func (ids payloadIDs) list() (set []payloadID) {
	for _, id := range ids.columns() {
		if *id != "" {
			set = append(set, *id)
		}
	}
	return set
}

// without gives the part of a spec that is not in payloads.
func (ids payloadIDs) without(whole lifecycle.InstanceSpec) *lifecycle.InstanceSpec {
	ids.fill(&whole, func(payloadID) payload { return payload{} })
	return &whole
}

func (ids payloadIDs) fill(into *lifecycle.InstanceSpec, find func(payloadID) payload) {
	if ids.script != "" {
		into.Script = lifecycle.Script(find(ids.script).text)
	}
	if ids.userData != "" {
		into.UserData = spec.Secret(find(ids.userData).text)
	}
	if ids.networkConfig != "" {
		into.NetworkConfig = spec.Secret(find(ids.networkConfig).text)
	}
	if ids.labels != "" {
		into.Labels = find(ids.labels).labels
	}
	if ids.imageURL != "" {
		into.Image = withURL(into.Image, find(ids.imageURL).text)
	}
	if ids.armedImageURL != "" {
		into.ArmedImage = withURL(into.ArmedImage, find(ids.armedImageURL).text)
	}
	if ids.sshKeys != "" {
		into.SSHKeys = splitKeys(find(ids.sshKeys).text)
	}
	if ids.rescueScript != "" {
		into.RescueScript = lifecycle.Script(find(ids.rescueScript).text)
	}
}

// withURL makes a copy, since specs share an image.
func withURL(image *lifecycle.Image, url string) *lifecycle.Image {
	if image == nil {
		return nil
	}
	changed := *image
	changed.URL = spec.Secret(url)
	return &changed
}

func urlOf(image *lifecycle.Image) string {
	if image == nil {
		return ""
	}
	return string(image.URL)
}

func joinKeys(keys []lifecycle.SSHKey) string {
	return strings.Join(postgres.Column(keys, func(key lifecycle.SSHKey) string { return string(key) }), "\n")
}

func splitKeys(text string) (keys []lifecycle.SSHKey) {
	for line := range strings.Lines(text) {
		keys = append(keys, lifecycle.SSHKey(strings.TrimSuffix(line, "\n")))
	}
	return keys
}
