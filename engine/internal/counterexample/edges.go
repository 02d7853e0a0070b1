package counterexample

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// edgesOf returns texts at which the tests of some expressions are likely to change their answer.
func edgesOf(clues symbolic.Clues) []string {
	var edges []string
	for _, text := range clues.Texts {
		edges = slices.Concat(edges, edgesOfRange(text), edgesOfQuantity(text), edgesOfVersion(text), withSeparator(text))
		edges = append(edges, strings.ToUpper(text), text+"a", "a"+text, " "+text)
	}
	for _, number := range clues.Numbers {
		edges = append(edges, strconv.FormatFloat(number, 'f', 0, 64), strconv.FormatFloat(number+1, 'f', 0, 64), strconv.FormatFloat(4*number, 'f', 0, 64))
		edges = append(edges, strconv.FormatFloat(number+0.5, 'f', -1, 64), strconv.FormatFloat(number-0.5, 'f', -1, 64))
		if length := int(number); 0 < length && length < 1<<18 {
			edges = append(edges, strings.Repeat("a", length-1), strings.Repeat("a", length), strings.Repeat("a", length+1), "v1."+strconv.Itoa(length)+".0")
		}
	}
	return distinct(edges)
}

// edgesOfRange returns the first and the last address of a CIDR, and those next to them.
func edgesOfRange(text string) []string {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return nil
	}
	first := prefix.Masked().Addr()
	bytes := first.AsSlice()
	for bit := prefix.Bits(); bit < first.BitLen(); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return []string{first.String(), last.String(), first.Prev().String(), last.Next().String(), text}
}

func edgesOfQuantity(text string) []string {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || len(text) > 20 || strings.ContainsAny(text, "eE") {
		return nil
	}
	return []string{strconv.FormatInt(quantity.Value()-1, 10), strconv.FormatInt(quantity.Value()+1, 10), strconv.FormatInt(quantity.Value(), 10) + "500m"}
}

func edgesOfVersion(text string) []string {
	if strings.Count(text, ".") != 2 {
		return nil
	}
	return []string{"v" + text, text + "1"}
}

// withSeparator returns lists that are joined by a text, if that has no letter or digit.
func withSeparator(text string) []string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return nil
	}
	return []string{"a" + text + "b", strings.Join([]string{"a", "b", "c", "d", "e"}, text), strings.Join([]string{"1", "2", "3", "4"}, text)}
}

// variations make a text that is nearly another, for a comparison of two inputs.
var variations = []func(string) string{
	func(text string) string { return text },
	strings.ToUpper,
	strings.ToLower,
	func(text string) string { return " " + text },
	func(text string) string { return "z," + text },
	func(text string) string { return "z,z," + text },
	func(text string) string { return "z " + text },
	func(text string) string { return text + "-z" },
	func(text string) string { return text + "z" },
	func(text string) string { return text + ":NoSchedule" },
	func(text string) string { return text + "z:NoSchedule" },
	func(text string) string { return text[:len(text)/2] },
}

// copies returns the changes that give an entry a text like that of another, or like a name.
func copies(entries []*symbolic.Entry, names []*symbolic.Term) []change {
	sources := slices.Clone(names)
	for _, entry := range entries {
		sources = append(sources, entry.Text)
	}
	var changes []change
	for _, vary := range variations {
		for _, entry := range entries {
			for _, source := range sources {
				changes = append(changes, func(d *draft) {
					d.guess.SetPresent(entry, true)
					d.guess.SetText(entry.Text, vary(d.guess.Text(source)))
				})
			}
		}
	}
	return changes
}
