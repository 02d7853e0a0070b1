package baseline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Seen is what each audited namespace sees: its attributes, with their inputs.
type Seen map[string]map[engine.Attribute][]engine.Attribute

// Dormant reports whether an approval that is not in use should stay, because
// the audit could not tell. The input is empty for the attribute itself.
type Dormant func(namespace string, attribute, input engine.Attribute) bool

var (
	escapable = regexp.MustCompile(`[*?\[\\]`)
	escaped   = regexp.MustCompile(`\\(.)`)
)

// A value may look up a key that a tenant chose, which must not become a glob.
func quote(a engine.Attribute) string { return escapable.ReplaceAllString(string(a), `\$0`) }
func unquote(name string) engine.Attribute {
	return engine.Attribute(escaped.ReplaceAllString(name, "$1"))
}

// IsGlob reports whether name can match more than itself.
func IsGlob(name string) bool {
	return strings.ContainsAny(name, special) && strings.ContainsAny(escaped.ReplaceAllString(name, ""), special)
}

func (a Approval) hasGlob() bool {
	return slices.ContainsFunc(slices.Concat(a.Namespaces, a.Attributes, a.DerivedFrom), IsGlob)
}

// Update approves exactly what is seen, and writes the file. Approvals with
// globs, accepted findings and comments stay.
func (f *File) Update(seen Seen, dormant Dormant) (changed bool, err error) {
	globbed := NodeInfoBaseline{Approved: slices.DeleteFunc(slices.Clone(f.Approved), func(a Approval) bool { return !a.hasGlob() })}
	needed := Seen{}
	for namespace, attributes := range seen {
		approvals := globbed.For(namespace)
		for attribute, inputs := range attributes {
			if approved, newInputs := approvals.Check(attribute, inputs); !approved || len(newInputs) > 0 {
				needed.add(namespace, attribute, inputs...)
			}
		}
	}
	for _, a := range f.Approved {
		if !a.hasGlob() {
			needed.keep(a, dormant)
		}
	}

	// Approvals with globs keep their places, and so their comments.
	approved := needed.group(slices.Sorted(maps.Keys(seen)), globbed.Approved)
	for i, a := range f.Approved {
		if a.hasGlob() {
			approved = slices.Insert(approved, min(i, len(approved)), a)
		}
	}
	return f.write(approved)
}

func (s Seen) add(namespace string, attribute engine.Attribute, inputs ...engine.Attribute) {
	if s[namespace] == nil {
		s[namespace] = map[engine.Attribute][]engine.Attribute{}
	}
	s[namespace][attribute] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s[namespace][attribute], inputs))))
}

// keep adds the dormant parts of an old approval.
func (s Seen) keep(a Approval, dormant Dormant) {
	for _, namespace := range a.Namespaces {
		for _, name := range a.Attributes {
			attribute := unquote(name)
			_, inUse := s[namespace][attribute]
			if !inUse && !dormant(namespace, attribute, "") {
				continue
			}
			s.add(namespace, attribute)
			for _, input := range a.DerivedFrom {
				if attribute.Source() == "value" && (!inUse || dormant(namespace, attribute, unquote(input))) {
					s.add(namespace, attribute, unquote(input))
				}
			}
		}
	}
}

// group writes one approval for the attributes that share namespaces and inputs.
func (s Seen) group(audited []string, globbed []Approval) []Approval {
	type exposure struct{ attribute, inputs string }
	seers := map[exposure][]string{}
	for _, namespace := range slices.Sorted(maps.Keys(s)) {
		for attribute, inputs := range s[namespace] {
			var quoted []string
			for _, input := range inputs {
				quoted = append(quoted, quote(input))
			}
			e := exposure{quote(attribute), strings.Join(quoted, "\x00")}
			seers[e] = append(seers[e], namespace)
		}
	}

	groups := map[[2]string]*Approval{}
	for e, namespaces := range seers {
		// Globs go in an approval of their own, since that is never updated again.
		for _, names := range generalize(namespaces, audited, globbed) {
			if len(names) == 0 {
				continue
			}
			key := [2]string{strings.Join(names, " "), e.inputs}
			if groups[key] == nil {
				groups[key] = &Approval{Namespaces: names, DerivedFrom: strings.FieldsFunc(e.inputs, func(r rune) bool { return r == 0 })}
			}
			groups[key].Attributes = append(groups[key].Attributes, e.attribute)
		}
	}
	var approved []Approval
	for _, a := range groups {
		slices.Sort(a.Attributes)
		approved = append(approved, *a)
	}
	slices.SortFunc(approved, func(a, b Approval) int {
		return cmp.Or(slices.Compare(a.Namespaces, b.Namespaces), slices.Compare(a.Attributes, b.Attributes), slices.Compare(a.DerivedFrom, b.DerivedFrom))
	})
	return approved
}

// generalize returns names and globs that cover namespaces. It reuses a glob of
// the baseline if all that it matches are in the list, but not a bare *, which
// would approve every namespace to come.
func generalize(namespaces, audited []string, globbed []Approval) [2][]string {
	names, globs := slices.Clone(namespaces), map[string]bool{}
	for _, a := range globbed {
		for _, glob := range a.Namespaces {
			matches := func(name string) bool { return Match(glob, name) }
			outside := func(name string) bool { return matches(name) && !slices.Contains(namespaces, name) }
			if IsGlob(glob) && glob != "*" && slices.ContainsFunc(audited, matches) && !slices.ContainsFunc(audited, outside) {
				names, globs[glob] = slices.DeleteFunc(names, matches), true
			}
		}
	}
	return [2][]string{names, slices.Sorted(maps.Keys(globs))}
}

func (f *File) write(approved []Approval) (changed bool, err error) {
	root, err := f.editor.Tree(f.document)
	if err != nil {
		return false, err
	}
	list, err := yamltree.FromValue(approved)
	if err != nil {
		return false, err
	}
	yamltree.Set(root, "approved", list)
	text, err := f.editor.Bytes()
	if err != nil {
		return false, err
	}
	changed = !slices.EqualFunc(f.Approved, approved, func(a, b Approval) bool {
		return slices.Equal(a.Namespaces, b.Namespaces) && slices.Equal(a.Attributes, b.Attributes) && slices.Equal(a.DerivedFrom, b.DerivedFrom)
	})
	f.Approved = approved
	return changed, textfile.Write(f.Path, text)
}
