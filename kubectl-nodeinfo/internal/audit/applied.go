package audit

// checkApplied reports where `kubectl apply -R` would give a cluster something other than what was audited.
func (a *Audit) checkApplied() {
	for _, policy := range a.inv.Unapplied {
		if policy.Withholds {
			warning := policy.Warning
			a.add(unappliedPolicy, Finding{Object: policy.Name, Position: warning.Position, Message: warning.Message, Fix: warning.Hint})
		}
	}
	if caveat := a.inv.Bystanders.Caveat(); caveat != "" {
		a.skip(caveat, newExposure)
	}
}
