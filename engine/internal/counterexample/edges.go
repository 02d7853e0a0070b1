package counterexample

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// edgesOf returns texts at which the tests of some expressions are likely to change their answer.
func edgesOf(clues symbolic.Clues) []string {
	var edges []string
	for _, function := range distinct(slices.Clone(clues.Functions)) {
		edges = append(edges, awkwardFor[function]...)
	}
	for _, count := range countsOf(clues) {
		edges = append(edges, manyAddresses("", count))
	}
	for _, text := range clues.Texts {
		if slices.Contains(clues.Functions, "url") {
			edges = append(edges, "https://"+text, "https://a"+text, "https://"+text+":8443", "https://"+text+".a", "https://a"+text+"/a", text+"://a", "https://a/"+text, "https://a?"+text+"=a")
		}
		edges = slices.Concat(edges, edgesOfRange(text), edgesOfQuantity(text), edgesOfVersion(text), edgesOfTime(text), withSeparator(text))
		if slices.Contains(clues.Functions, "replace") {
			for _, other := range clues.Texts {
				edges = append(edges, text+other, text+other+"a")
			}
		}
		edges = append(edges, strings.ToUpper(text), text+"a", "a"+text, " "+text)
	}
	starts := startsOfKeys(clues)
	for _, number := range clues.Numbers {
		edges = append(edges, strconv.FormatFloat(number, 'f', 0, 64), strconv.FormatFloat(number+1, 'f', 0, 64), strconv.FormatFloat(4*number, 'f', 0, 64))
		for _, start := range starts {
			edges = append(edges, start+strconv.FormatFloat(number, 'f', 0, 64))
		}
		edges = append(edges, strconv.FormatFloat(number+0.5, 'f', -1, 64), strconv.FormatFloat(number-0.5, 'f', -1, 64))
		if length := int(number); 0 < length && length < 1<<18 {
			edges = append(edges, strings.Repeat("a", length-1), strings.Repeat("a", length), strings.Repeat("a", length+1), strings.Repeat("é", length-1))
			for _, layout := range []string{"v1.%d.0", "v2.%d.0", "v0.%d.0", "v1.%d.0-rc.1", "v%d.0.0", "10.0.0.0/%d"} {
				edges = append(edges, fmt.Sprintf(layout, length))
			}
		}
	}
	return distinct(edges)
}

// awkwardFor has, for some functions, texts that take them down a path of their own.
var awkwardFor = map[string][]string{
	"int":       {"01", "-1", "+1", "1.5", "1000000"},
	"double":    {"01", "-1", "1.0", "1e3", "NaN"},
	"ip":        {"0.0.0.0", "127.0.0.1", "169.254.0.1", "224.0.0.1", "::1", "fe80::1", "2001:db8::1", "2001:DB8::1"},
	"cidr":      {"10.1.2.3/24", "192.0.2.0/31", "10.0.0.0/8", "2001:db8::1/64"},
	"url":       {"https://a.example.com:8443/b?c=d", "http://a/", "https://u@a/b%20c#d", "/a"},
	"semver":    {"1.2.3", "v1.2.3", "v1.2", "v1.2.3-a", "v1.2.3+a"},
	"trim":      {" a", "a "},
	"timestamp": {"0001-01-01T00:00:00Z", "9999-01-01T00:00:00Z"},
	"duration":  {"0s", "-1s", "1ns", "100000h"},
}

// startsOfKeys returns the texts of some expressions that look like the start of a key.
func startsOfKeys(clues symbolic.Clues) []string {
	return slices.DeleteFunc(slices.Clone(clues.Texts), func(text string) bool { return len(text) < 2 || strings.TrimRight(text, "/.-") == text })
}

// countsOf returns the lengths of a list at which some expressions may change their answer.
func countsOf(clues symbolic.Clues) []int {
	const most = 300
	var counts []int
	for _, number := range clues.Numbers {
		if 0 < number && number < most && slices.Contains(clues.Functions, "size") {
			counts = append(counts, int(number), int(number)+1)
		}
	}
	return counts
}

// edgesOfRange returns the first and the last address of a CIDR, those next to them, and a range on either side of its size.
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
	return []string{
		first.String(), last.String(), first.Prev().String(), last.Next().String(), text,
		fmt.Sprint(first, "/", prefix.Bits()-1), fmt.Sprint(first, "/", prefix.Bits()+1),
	}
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
	edges := []string{"v" + text, text + "1", text + "-rc.1"}
	var major, minor, patch int
	if _, err := fmt.Sscanf(strings.TrimPrefix(text, "v"), "%d.%d.%d", &major, &minor, &patch); err == nil {
		edges = append(edges, fmt.Sprintf("%d.%d.%d", major+1, minor, patch), fmt.Sprintf("%d.%d.%d", major, minor+1, 0), fmt.Sprintf("%d.%d.%d", major, minor, patch+1))
	}
	return edges
}

// edgesOfTime returns what comes a second before and after a timestamp or a duration.
func edgesOfTime(text string) []string {
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		return []string{instant.Add(-time.Second).Format(time.RFC3339), instant.Add(time.Second).Format(time.RFC3339)}
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return []string{(duration - time.Second).String(), (duration + time.Second).String()}
	}
	return nil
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
	func(text string) string { return text + ":NoExecute" },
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
