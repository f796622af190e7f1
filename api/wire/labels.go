package wire

// LabelEdit changes some labels and keeps the others, whoever else edits them at the same moment.
type LabelEdit struct {
	SetLabels    map[string]string `json:"setLabels,omitzero" doc:"Sets these labels, and keeps the others." example:"{\"rack\":\"r1\"}"`
	RemoveLabels []string          `json:"removeLabels,omitzero" doc:"Removes the labels with these keys, before setLabels." example:"[\"spare\"]"`
}
