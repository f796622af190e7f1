package wire

// Inventory is the JSON form of an import.
type Inventory struct {
	Hosts []NewHost `json:"hosts" nullable:"false"`
}

// Imported is what an import did, or in a dry run would do.
type Imported struct {
	DryRun    bool         `json:"dryRun"`
	Created   int          `json:"created"`
	Updated   int          `json:"updated"`
	Unchanged int          `json:"unchanged"`
	Changes   []HostChange `json:"changes" nullable:"false" doc:"How each updated host differs. A very long list is cut, and updated counts all."`
}

// HostChange is how an import changes one known host.
type HostChange struct {
	Name   string        `json:"name"`
	Fields []FieldChange `json:"fields" nullable:"false"`
}

// FieldChange is one field before and after. For a password both are empty.
type FieldChange struct {
	Field string `json:"field" example:"bmc.address"`
	From  string `json:"from"`
	To    string `json:"to"`
}
