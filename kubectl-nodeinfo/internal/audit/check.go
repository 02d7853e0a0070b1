package audit

// Check is one thing that an audit looks for. To add one, declare it here, list it
// in [Checks], and call the method that looks for it from [Audit.Report].
type Check struct {
	// Name is what reports and baselines call the check.
	Name     string
	Severity Severity
	// Finds describes the check's findings in one line.
	Finds string
}

var (
	newExposure = Check{
		Name: "new-exposure", Severity: Error,
		Finds: "An exposure, or an input of a value, that the baseline does not approve",
	}
	policyError = Check{
		Name: "policy-error", Severity: Error,
		Finds: "An expression that fails",
	}
	valueConflict = Check{
		Name: "value-conflict", Severity: Error,
		Finds: "Values of one name that disagree",
	}
	unmetRequest = Check{
		Name: "unmet-request", Severity: Error,
		Finds: "A workload that would be held on some node that it fits",
	}
	drift = Check{
		Name: "drift", Severity: Error,
		Finds: "A bound pod whose annotations differ from the policies' answer",
	}
	unwired = Check{
		Name: "unwired", Severity: Error,
		Finds: "A pod whose shorthand was never wired",
	}
	sensitiveExposure = Check{
		Name: "sensitive", Severity: Warning,
		Finds: "An exposure that the starter guardrails would deny",
	}
	deniedCopy = Check{
		Name: "denied-copy", Severity: Warning,
		Finds: "A denied attribute's distinctive content inside a visible one",
	}
	rbacBypass = Check{
		Name: "rbac-bypass", Severity: Warning,
		Finds: "A namespace's subject that can read Nodes anyway",
	}
	namespaceWritable = Check{
		Name: "namespace-writable", Severity: Warning,
		Finds: "A subject that can edit the Namespace labels that a policy reads",
	}
	builtinTopology = Check{
		Name: "builtin-topology", Severity: Warning,
		Finds: "Zone or region withheld, where Kubernetes copies them to pods itself",
	}
	staleEnv = Check{
		Name: "stale-env", Severity: Warning,
		Finds: "A container that started before its values last changed",
	}
	uncheckedWorkload = Check{
		Name: "unchecked-workload", Severity: Warning,
		Finds: "An object of an unknown kind that carries nodeinfo keys",
	}
	unusedRule = Check{
		Name: "unused-rule", Severity: Warning,
		Finds: "A rule that is true for nothing",
	}
)

// Checks lists every check, in the order of a report.
var Checks = []Check{
	newExposure, policyError, valueConflict, unmetRequest, drift, unwired, sensitiveExposure, deniedCopy,
	rbacBypass, namespaceWritable, builtinTopology, staleEnv, uncheckedWorkload, unusedRule,
}

// CheckNames returns the names of [Checks], in the same order.
func CheckNames() []string {
	var names []string
	for _, check := range Checks {
		names = append(names, check.Name)
	}
	return names
}
