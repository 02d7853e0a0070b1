package snapshot

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
)

const placeholder = "masked"

// mask returns a node's attributes with what is sensitive, or unique to the
// node, replaced. It also lists those that it changed.
func mask(node *engine.Node, ns *engine.Namespace) (attributes map[engine.Attribute]string, masked []string) {
	guardrails := sensitive.Guardrails().Set.Decide(ns, node)
	secret := func(a engine.Attribute) bool {
		switch a.Source() {
		case "address", "spec":
			return true
		case "taint", "condition", "capacity", "allocatable": // they decide where pods land
			return false
		}
		return guardrails.Outcome(a).Reason == engine.Denied
	}
	marker, marks := sensitive.NewMarker(node), []string{strings.ToLower(node.Name())}
	for a, text := range node.Attributes() {
		if secret(a) {
			marks = append(marks, marker.Marks(a, text)...)
		}
	}

	attributes = map[engine.Attribute]string{}
	for a, text := range node.Attributes() {
		attributes[a] = text
		// Annotations hold anything at all, so only a short word is taken to be harmless.
		free := a.Source() == "annotation" && (len(text) > 63 || strings.ContainsAny(text, " \n\"{=:/@") || strings.Count(text, ".") >= 3)
		copied := (a.Source() == "label" || a.Source() == "annotation") && sensitive.Holds(strings.ToLower(text), marks)
		if secret(a) || free || copied || a == "label/kubernetes.io/hostname" {
			attributes[a] = standIn(a, text)
		}
		if attributes[a] != text {
			masked = append(masked, string(a))
		}
	}
	return attributes, masked
}

// standIn keeps the form of text, so that expressions which parse it still work.
func standIn(a engine.Attribute, text string) string {
	switch {
	case slices.Contains([]string{"", "true", "false"}, text): // the key is the fact
		return text
	case a == "info/kubeletVersion":
		if v, err := version.ParseGeneric(text); err == nil {
			return fmt.Sprintf("v%d.%d.0", v.Major(), v.Minor())
		}
	case a == "spec/providerID":
		if cloud, _, found := strings.Cut(text, "://"); found {
			return cloud + "://" + placeholder
		}
	case a.Source() == "address" || a == "spec/podCIDRs":
		parts := strings.Split(text, ",")
		for i, part := range parts {
			parts[i] = addressStandIn(part)
		}
		return strings.Join(parts, ",")
	case strings.Trim(text, "0123456789") == "":
		return "0"
	}
	if a.Source() == "label" { // an address may not be a valid label
		return placeholder
	}
	return addressStandIn(text)
}

// addressStandIn keeps an address's family, and whether it is private.
func addressStandIn(text string) string {
	host, bits, isRange := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if _, rangeErr := netip.ParsePrefix(text); err != nil || isRange && rangeErr != nil {
		return placeholder
	}
	stem := map[[2]bool]string{{true, true}: "10.0.0.", {true, false}: "192.0.2.", {false, true}: "fd00::", {false, false}: "2001:db8::"}[[2]bool{address.Is4(), address.IsPrivate()}]
	if isRange {
		return netip.MustParsePrefix(stem + "0/" + bits).Masked().String()
	}
	return stem + "1"
}
