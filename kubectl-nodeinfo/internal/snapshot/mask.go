package snapshot

import (
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
)

const placeholder = "masked"

// mask returns a node's attributes with what is sensitive, or unique to the node, replaced.
// It also names those that it changed. The guardrails treat all namespaces alike, so any will do.
func mask(node *engine.Node, anyNamespace *engine.Namespace) (attributes map[engine.Attribute]string, masked []string) {
	guardrails := sensitive.Guardrails().Set.Decide(anyNamespace, node)
	marks := secretMarks(node, guardrails)

	attributes = map[engine.Attribute]string{}
	for attribute, text := range node.Attributes() {
		attributes[attribute] = text
		if isSecret(attribute, guardrails) || mayLeak(attribute, text, marks) {
			attributes[attribute] = standIn(attribute, text)
		}
		if attributes[attribute] != text {
			masked = append(masked, string(attribute))
		}
	}
	return attributes, masked
}

// isSecret reports whether an attribute is masked whatever its text.
func isSecret(attribute engine.Attribute, guardrails *engine.Decision) bool {
	switch attribute.Source() {
	case "address", "spec":
		return true
	case "taint", "condition", "capacity", "allocatable": // they decide where pods land
		return false
	}
	return guardrails.Outcome(attribute).Reason == engine.Denied
}

// secretMarks returns the pieces of text that would give away the node's name or its secret attributes.
func secretMarks(node *engine.Node, guardrails *engine.Decision) []string {
	marker := sensitive.NewMarker(node)
	marks := []string{strings.ToLower(node.Name())}
	for attribute, text := range node.Attributes() {
		if isSecret(attribute, guardrails) {
			marks = append(marks, marker.Marks(attribute, text)...)
		}
	}
	return marks
}

// mayLeak reports whether a label or an annotation may identify the node, or repeat a secret.
func mayLeak(attribute engine.Attribute, text string, marks []string) bool {
	switch attribute.Source() {
	case "label":
		return attribute == "label/kubernetes.io/hostname" || sensitive.ContainsMark(strings.ToLower(text), marks)
	case "annotation":
		// An annotation may contain anything at all, so only a short word is taken to be harmless.
		return !isShortWord(text) || sensitive.ContainsMark(strings.ToLower(text), marks)
	}
	return false
}

// isShortWord is false for long text, and for what looks like prose, JSON, a URL or an address.
func isShortWord(text string) bool {
	const maxLength, dotsInIPv4 = 63, 3
	return len(text) <= maxLength && !strings.ContainsAny(text, " \n\"{=:/@") && strings.Count(text, ".") < dotsInIPv4
}

// standIn returns what replaces an attribute's text. It keeps the text's form, so that
// expressions which parse it still work.
func standIn(attribute engine.Attribute, text string) string {
	switch {
	case text == "" || text == "true" || text == "false":
		// Such text tells nothing that the attribute's name does not.
		return text
	case attribute == "info/kubeletVersion":
		if v, err := version.ParseGeneric(text); err == nil {
			return fmt.Sprintf("v%d.%d.0", v.Major(), v.Minor())
		}
	case attribute == "spec/providerID":
		if cloud, _, found := strings.Cut(text, "://"); found {
			return cloud + "://" + placeholder
		}
	case attribute.Source() == "address" || attribute == "spec/podCIDRs":
		addresses := strings.Split(text, ",")
		for i, address := range addresses {
			addresses[i] = addressStandIn(address)
		}
		return strings.Join(addresses, ",")
	case isNumber(text):
		return "0"
	case attribute.Source() == "label":
		// The stand-in for an address may not be a valid label.
		return placeholder
	}
	return addressStandIn(text)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// addressStandIn replaces an IP address or a CIDR range, and keeps the range's size.
// It returns the placeholder for any other text.
func addressStandIn(text string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return netip.PrefixFrom(standInNetwork(prefix.Addr()), prefix.Bits()).Masked().String()
	}
	address, err := netip.ParseAddr(text)
	// The zone of an IPv6 address would take in the slash of a malformed range.
	if err != nil || strings.Contains(text, "/") {
		return placeholder
	}
	return standInNetwork(address).Next().String()
}

// standInNetwork returns the start of a network of the address's family. It is
// a private one for a private address, and else one that is reserved for documentation.
func standInNetwork(address netip.Addr) netip.Addr {
	switch {
	case address.Is4() && address.IsPrivate():
		return netip.MustParseAddr("10.0.0.0")
	case address.Is4():
		return netip.MustParseAddr("192.0.2.0")
	case address.IsPrivate():
		return netip.MustParseAddr("fd00::")
	}
	return netip.MustParseAddr("2001:db8::")
}
