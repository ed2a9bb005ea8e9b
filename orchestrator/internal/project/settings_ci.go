package project

// Ledger names the Terraform backend that holds a ledger shared by all checkouts.
type Ledger struct {
	Backend string         `json:"backend"`
	Config  map[string]any `json:"config"`
}

// CI holds the settings of generated pipelines.
type CI struct{}
