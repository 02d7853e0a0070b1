package certs

import (
	"fmt"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
)

// envHook is the webhook that adds projected env vars, for which every new pod must wait. The chart gives
// it no rules, so that it is never called. The Keeper fills them in while some projection has an env var.
const envHook = "env.nodeinfo.dev"

var envHookRules = []registration.RuleWithOperations{{
	Operations: []registration.OperationType{registration.Create},
	Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
}}

// envHookIn returns the index of the webhook in a configuration, or -1.
func (c configuration) envHookIn() int {
	return slices.IndexFunc(c.Webhooks, func(hook webhook) bool { return hook.Name == envHook })
}

// envHookEdits returns the JSON patch that turns the webhook on or off, if the configuration has it.
func (c configuration) envHookEdits(turnOn bool) []jsonpatch.Operation {
	i := c.envHookIn()
	if i < 0 || turnOn == (len(c.Webhooks[i].Rules) > 0) {
		return nil
	}
	rules := fmt.Sprintf("/webhooks/%d/rules", i)
	if turnOn {
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", rules, envHookRules)}
	}
	return []jsonpatch.Operation{jsonpatch.NewOperation("remove", rules, nil)}
}

// AddsEnv reports whether the API server has been told to call the webhook that adds projected env vars.
func (k *Keeper) AddsEnv() bool { return k.addsEnv.Load() && !k.admissionOff.Load() }

// Resync has the Keeper sync soon. It does not block.
func (k *Keeper) Resync() {
	select {
	case k.changed <- struct{}{}:
	default: // A signal is waiting already.
	}
}
