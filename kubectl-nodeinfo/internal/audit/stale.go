package audit

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/exposure"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/verify"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

func (a *Audit) fixStale(reviewed *baseline.File) string {
	return "end the approval too: run again with --update-baseline, and commit " + a.nameOf(reviewed)
}

// givenObjects returns the audited nodes, and every version of the audited namespaces.
func (a *Audit) givenObjects() verify.Given {
	given := verify.Given{Nodes: workload.EngineNodes(a.scope.Nodes)}
	for _, name := range a.scope.Names {
		for _, version := range a.scope.Versions[name] {
			given.Namespaces = append(given.Namespaces, version.Namespace)
		}
	}
	return given
}

// addRevocations reports what the baseline's policies show, and the current ones do not.
func (a *Audit) addRevocations(reviewed *baseline.File, revoked []verify.Revocation, unknown []string) {
	for _, r := range revoked {
		a.add(staleApproval, Finding{
			Attribute: r.Attribute, Object: r.Rule.String(), Node: r.Node, Message: r.Message, Fix: a.fixStale(reviewed), Position: r.Position,
		})
	}
	if len(unknown) > 0 {
		a.skipListing(plural.List("it is unknown whether the baseline's policies show more than the current ones, because of %s", unknown), staleApproval)
	}
}

// checkStaleApprovals finds the approvals that an update would drop, and that no node could bring back into use.
func (a *Audit) checkStaleApprovals(reviewed *baseline.File) {
	if reviewed == nil {
		return
	}
	// A proof takes far longer than a look at what is visible, so it is asked for only where no cluster has a use.
	var uses, mayComeTo []func(namespace string, attribute engine.Attribute) bool
	for _, audited := range a.withPeers() {
		uses = append(uses, audited.approvalUseFinder())
		mayComeTo = append(mayComeTo, audited.possibleUseFinder())
	}
	uses = append(uses, mayComeTo...)
	a.checkEachSituation(staleApproval, reviewed, func(namespace string, approvals *baseline.Approvals) []Finding {
		var findings []Finding
		for attribute, place := range approvals.Named() {
			if !slices.ContainsFunc(uses, func(mayUse func(string, engine.Attribute) bool) bool { return mayUse(namespace, attribute) }) {
				message := fmt.Sprintf("%s is still approved, though the policies show it on no node that there could be", attribute)
				findings = append(findings, Finding{Attribute: attribute, Message: message, Fix: a.fixStale(reviewed), Position: reviewed.Locate(place)})
			}
		}
		return findings
	})
}

// approvalUseFinder returns a function that reports whether a namespace has a use for the approval of an attribute.
func (a *Audit) approvalUseFinder() func(namespace string, attribute engine.Attribute) bool {
	isOnSomeNode := a.nodeAttributeFinder()
	return func(namespace string, attribute engine.Attribute) bool {
		view := a.scope.Views[namespace]
		return view != nil && view.Exposure(attribute) != nil || a.keepsApproval(namespace, attribute, "", isOnSomeNode)
	}
}

// possibleUseFinder returns a function that is false only if the policies provably show an attribute to a namespace on
// no node that there could be.
func (a *Audit) possibleUseFinder() func(namespace string, attribute engine.Attribute) bool {
	policies := a.scope.Policies.Alone()
	return func(namespace string, attribute engine.Attribute) bool {
		return slices.ContainsFunc(a.scope.Versions[namespace], func(version exposure.Version) bool {
			return len(policies.Set().NeverShown(version.Namespace, nil, []engine.Attribute{attribute})) == 0
		})
	}
}
