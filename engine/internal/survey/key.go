package survey

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

// cacheKey builds a string that is equal for two inputs only if they agree on all that was
// added of them. Each text follows its length, so no content can pass for a marker.
type cacheKey struct{ bytes.Buffer }

// Markers are negative, and lengths and indexes never are.
const (
	markAbsent      = -1
	markEndOfList   = -2
	markMatchFailed = -3
	markApproval    = -4
	markException   = -5
)

// keyOfSelection is equal for two namespaces only if they have the same view.
func keyOfSelection(selection *decision.Selection) string {
	var key cacheKey
	for i, match := range selection.Matches {
		if match.Err != nil {
			key.addNumber(i)
			key.addText(match.Err.Error())
		}
	}
	key.addNumber(markEndOfList)
	key.addRules(selection.Namespace, selection.Allow)
	key.addRules(selection.Namespace, selection.Deny)
	key.addRules(selection.Namespace, selection.Values)
	key.addApproval(selection.Approved)
	return key.String()
}

// keyOfValue is equal for two selections with the same denies only if their values come to the same.
func keyOfValue(selection *decision.Selection) string {
	var key cacheKey
	key.addRules(selection.Namespace, selection.Values)
	key.addApproval(selection.Approved)
	return key.String()
}

// keyOfWriting is equal only for rules of the same text, in namespaces that they cannot tell apart.
func keyOfWriting(ns *attribute.Namespace, rule decision.SelectedRule) string {
	var key cacheKey
	key.addText(rule.Rule.Source())
	key.addNamespace(ns, rule.Dependencies().Namespace)
	return key.String()
}

// keyOfDelivery is equal only for requests that get the same delivery on every node, from the rules that bear on each.
func keyOfDelivery(selection *decision.Selection, request pods.Request) string {
	var key cacheKey
	key.addText(keyOfSelection(selection))
	key.addText(fmt.Sprintf("%#v", request))
	return key.String()
}

// keyOfRules is equal only for the same rules, in namespaces that they cannot tell apart.
func keyOfRules(ns *attribute.Namespace, rules ...decision.SelectedRule) string {
	var key cacheKey
	key.addRules(ns, rules)
	return key.String()
}

// addApproval adds the rules of a baseline, which may be nil.
func (k *cacheKey) addApproval(approval *decision.Approval) {
	if approval != nil {
		k.addNumber(markApproval)
		k.addRules(approval.Namespace, rulesOfApproval(approval))
	}
}

// addRules adds which rules apply, and what they read of ns.
func (k *cacheKey) addRules(ns *attribute.Namespace, rules []decision.SelectedRule) {
	for _, rule := range rules {
		if rule.MatchFailure != nil {
			k.addNumber(markMatchFailed)
		}
		k.addNumber(rule.PolicyIndex)
		k.addText(string(rule.Ref.Kind))
		k.addNumber(rule.Ref.Index)
		for _, exception := range rule.Except {
			k.addNumber(markException)
			k.addNumber(exception.Ref.Index)
		}
		k.addNamespace(ns, rule.Dependencies().Namespace)
	}
}

func (k *cacheKey) addPartOfNamespace(ns *attribute.Namespace, part expr.Part) {
	if part.Field == "name" {
		k.addText(ns.Name)
		return
	}
	entries := ns.Labels
	if part.Field == "annotations" {
		entries = ns.Annotations
	}
	if part.IsKeyed {
		text, present := entries[part.Key]
		k.addOptionalText(text, present)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		k.addText(name)
		k.addText(entries[name])
	}
}

// addNode adds some parts of a node.
func (k *cacheKey) addNode(node *attribute.Node, parts []expr.Part) {
	for _, part := range parts {
		k.addPartOfNode(node, part)
		k.addNumber(markEndOfList)
	}
}

func (k *cacheKey) addPartOfNode(node *attribute.Node, part expr.Part) {
	source := part.Source()
	switch {
	case part.Field == "name":
		k.addText(node.Name())
	case source == attribute.SourceAddress:
		// Expressions see addresses as lists, which the attribute's joined text does not determine.
		for _, address := range node.Addresses() {
			if !part.IsKeyed || string(address.Type) == part.Key {
				k.addText(string(address.Type))
				k.addText(address.Address)
			}
		}
	case part.IsKeyed:
		k.addOptionalText(node.Get(attribute.New(source, part.Key)))
	default:
		for _, entry := range node.EntriesOf(source) {
			k.addText(string(entry.Attribute.Value()))
			k.addText(entry.Text)
		}
	}
}

func (k *cacheKey) addNumber(n int) { k.Write(binary.AppendVarint(k.AvailableBuffer(), int64(n))) }

func (k *cacheKey) addText(text string) {
	k.addNumber(len(text))
	k.WriteString(text)
}

func (k *cacheKey) addOptionalText(text string, present bool) {
	if present {
		k.addText(text)
	} else {
		k.addNumber(markAbsent)
	}
}

// keyOfNamespace is equal for two namespaces only if no expression can tell them apart.
func (s *Survey) keyOfNamespace(ns *attribute.Namespace) string {
	var key cacheKey
	key.addNamespace(ns, s.namespaceParts)
	return key.String()
}

func namespacePartsOf(policies policy.Enforced) []expr.Part {
	var parts []expr.Part
	for _, p := range slices.Concat(policies.Stored, policies.Approved) {
		for _, rule := range p.Rules() {
			parts = append(parts, rule.Dependencies().Namespace...)
		}
	}
	return expr.SortParts(parts)
}

func (k *cacheKey) addNamespace(ns *attribute.Namespace, parts []expr.Part) {
	for _, part := range parts {
		k.addPartOfNamespace(ns, part)
		k.addNumber(markEndOfList)
	}
}
