package audit

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/exposure"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// Audit holds what each namespace sees, ready to be checked.
type Audit struct {
	inv   *inventory.Inventory
	scope *exposure.Scope
	// inForce is the policies within the cluster's baseline, even if the scope shows what they would give once approved.
	inForce *inventory.Policies
	// onlyNamespace is empty if every namespace is audited.
	onlyNamespace string
	// report is the one that the checks are filling in.
	report *Report
}

// New decides the namespaces on every node, under the inventory's policies.
func New(options exposure.Options) (*Audit, error) {
	decided, err := exposure.New(options, &options.Inventory.Policies)
	if err != nil {
		return nil, err
	}
	inv := options.Inventory
	return &Audit{inv: inv, scope: decided, inForce: inv.Policies.Within(inv.ClusterBaseline), onlyNamespace: options.Namespace}, nil
}

// Report runs every check. The baseline may be nil, and must otherwise have been compiled or updated.
func (a *Audit) Report(reviewed *baseline.File) *Report {
	a.report = &Report{APIVersion: v1alpha1.APIVersion, Kind: "Audit", Namespaces: a.scope.Names, Nodes: len(a.scope.Nodes)}
	a.report.Provenance = Provenance{Provenance: a.inv.Provenance(), OnlyNamespace: a.onlyNamespace}
	if reviewed != nil {
		a.report.Provenance.Baseline = reviewed.Path
	}
	a.listExposures()
	a.checkBaseline(reviewed)
	a.checkRecord(reviewed)
	a.checkStaleApprovals(reviewed)
	a.checkClusterBaseline(reviewed)
	a.checkBaselinesInFiles(reviewed)
	a.checkApplied()
	a.checkConflicts()
	a.checkFaults(policyError, engine.Error)
	a.checkFaults(valueConflict, engine.Conflict)
	a.checkWorkloads()
	a.checkProjections()
	a.checkSensitive()
	a.checkCopies()
	a.checkAccess()
	a.checkTopology()
	a.checkAllocatable()
	a.checkLabelCopies()
	a.checkUnused()
	a.skipMasked()
	a.skipUnreadFiles()

	a.report.sort()
	if reviewed != nil {
		a.report.setAsideAccepted(reviewed)
	}
	return a.report
}

// add records a finding of a check.
func (a *Audit) add(check Check, finding Finding) {
	finding.Check = check.Name
	finding.Severity = check.Severity
	a.report.Findings = append(a.report.Findings, finding)
}

// skip records that some checks could not look at everything. They may still have findings.
func (a *Audit) skip(reason string, checks ...Check) {
	for _, check := range checks {
		a.report.Skipped = append(a.report.Skipped, Skip{Check: check.Name, Reason: reason})
	}
}

// checkEachView calls find once for each view, and adds its findings to every namespace that shares the view.
// A namespace with several versions gets the findings of each.
func (a *Audit) checkEachView(check Check, find func(*engine.View) []Finding) {
	findingsByView := map[*engine.View][]Finding{}
	findingsOf := map[string][]Finding{}
	total := 0
	for _, name := range a.scope.Names {
		for _, version := range a.scope.Versions[name] {
			if _, done := findingsByView[version.View]; !done {
				findingsByView[version.View] = find(version.View)
			}
			findingsOf[name] = withFindings(findingsOf[name], findingsByView[version.View])
		}
		total += len(findingsOf[name])
	}

	a.report.Findings = slices.Grow(a.report.Findings, total)
	for _, name := range a.scope.Names {
		for _, finding := range findingsOf[name] {
			finding.Namespace = name
			a.add(check, finding)
		}
	}
}

// withFindings returns some findings, and then those of more that say something else. It changes neither list.
func withFindings(findings, more []Finding) []Finding {
	if len(findings) == 0 {
		return more
	}
	isSaid := map[string]bool{}
	for _, finding := range findings {
		isSaid[finding.Message] = true
	}
	return slices.Concat(findings, slices.DeleteFunc(slices.Clone(more), func(finding Finding) bool { return isSaid[finding.Message] }))
}

// skipMasked says which checks a snapshot's masking keeps from seeing what the cluster has.
func (a *Audit) skipMasked() {
	if len(a.inv.Masked) > 0 {
		a.skip("the snapshot has masked the content to look for", deniedCopy)
	}
	if caveat := a.inv.MaskingCaveat(); caveat != "" {
		a.skip(caveat, newExposure, policyError)
	}
	if caveat := a.inv.PlacementCaveat(); caveat != "" {
		a.skip(caveat, unmetRequest)
	}
}

// sort puts findings and skips in the order of [Checks], and one check's findings in order of their subjects.
func (r *Report) sort() {
	order := CheckNames()
	compareChecks := func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int { return compareChecks(a.Check, b.Check) })
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		if a.Check != b.Check {
			return compareChecks(a.Check, b.Check)
		}
		return cmp.Or(
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Attribute, b.Attribute),
			cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Message, b.Message),
		)
	})
}

// setAsideAccepted moves the findings that the baseline accepts from Findings to Accepted.
func (r *Report) setAsideAccepted(reviewed *baseline.File) {
	remaining := r.Findings[:0]
	for _, finding := range r.Findings {
		reason, accepted := reviewed.Accepts(finding.Check, finding.Namespace, string(finding.Attribute), finding.Object)
		if !accepted && finding.Through != "" {
			reason, accepted = reviewed.Accepts(finding.Check, finding.Namespace, string(finding.Attribute), finding.Through)
		}
		if accepted {
			finding.Reason = reason
			r.Accepted = append(r.Accepted, finding)
		} else {
			remaining = append(remaining, finding)
		}
	}
	r.Findings = remaining
}
