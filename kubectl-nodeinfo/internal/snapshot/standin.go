package snapshot

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/engine"
)

const placeholder = "masked"

// taintValue matches each value in the text of a taint attribute, which is VALUE:EFFECT, joined by commas.
var taintValue = regexp.MustCompile(`[^,:]+:`)

// standIn returns what replaces an attribute's text. It keeps the text's form, so that
// expressions which parse it still work.
func standIn(attribute engine.Attribute, text string) string {
	switch {
	case attribute.Source() == "condition":
		return "Unknown"
	case attribute.Source() == "capacity" || attribute.Source() == "allocatable":
		return "0"
	case attribute.Source() == "taint":
		return taintValue.ReplaceAllString(text, placeholder+":")
	case isBool(text):
		return "true"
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

func isBool(text string) bool { return text == "true" || text == "false" }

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
