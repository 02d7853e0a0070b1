package doctor

import (
	"fmt"
	"slices"
)

// Report is the state of an installation.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Checks     []Result `json:"checks"`
	// Workloads holds those that depend on the controller.
	Workloads []Dependent `json:"workloads"`
	// Notes say which workloads were not looked at.
	Notes []string `json:"notes,omitempty"`
}

// Has reports whether some check has the status.
func (r *Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Checks, func(result Result) bool { return result.Status == status })
}

// Status is how a check went.
type Status string

// Only a Fault means that the installation is broken. A check that is Skipped could not
// run, which is not the same as passing.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "error"
	Skipped Status = "skipped"
)

// Result is one check's result.
type Result struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func healthy(format string, args ...any) Result {
	return Result{Status: OK, Message: fmt.Sprintf(format, args...)}
}

func warning(message, fix string) Result { return Result{Status: Warning, Message: message, Fix: fix} }

func fault(message, fix string) Result { return Result{Status: Fault, Message: message, Fix: fix} }

func skipped(message, fix string) Result { return Result{Status: Skipped, Message: message, Fix: fix} }
