package audit

import (
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
)

// BaselineFields are also what a baseline's ETag covers. The baseline may be nil.
func BaselineFields(b *rollout.Baseline) Fields {
	if b == nil {
		return nil
	}
	fields := Fields{
		"kind":          Plain(b.Firmware.Kind),
		"imageUri":      URL(b.Firmware.ImageURI),
		"targets":       list(b.Firmware.Destinations),
		"maxConcurrent": Plain(b.MaxConcurrent),
		"maxFailures":   Plain(b.MaxFailures),
		"canary":        Plain(b.Canary),
		"stageBy":       Plain(b.StageBy),
		"paused":        Plain(b.Paused),
		"halted":        Plain(b.Halted),
	}
	fields.SetEach("versions", b.Firmware.Versions)
	fields.SetEach("selector", b.Selector)
	return fields
}

func updates(all ...*lifecycle.Update) Value {
	type update struct {
		Kind     lifecycle.UpdateKind `json:"kind"`
		ImageURI string               `json:"imageUri"`
		Versions map[string]string    `json:"versions"`
		Targets  []string             `json:"targets,omitempty"`
		Baseline string               `json:"baseline,omitempty"`
	}
	shown := make([]update, len(all))
	var hidden string
	for i, u := range all {
		image, hadSecrets := spec.WithoutSecrets(u.ImageURI)
		shown[i] = update{u.Kind, image, u.Versions, u.Destinations, u.Rollout.Baseline}
		if hadSecrets {
			hidden += u.ImageURI + "\n"
		}
	}
	if hidden != "" {
		return Partly(shown, hidden)
	}
	return Plain(shown)
}
