// Package policies is the starter library. The files are meant to be copied;
// only the guardrails are also built into the plugin, for its audit.
//
// Imports: none.
package policies

import _ "embed"

// Guardrails is guardrails.yaml.
//
//go:embed guardrails.yaml
var Guardrails string
