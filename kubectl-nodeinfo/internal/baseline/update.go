package baseline

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Seen is what each audited namespace sees. It maps a namespace's name to its attributes,
// and each attribute to the inputs that it is derived from.
type Seen map[string]map[engine.Attribute][]engine.Attribute

// Dormant reports whether an approval that is not in use should stay, because the audit could
// not tell whether policy still allows it. The input is empty to ask about the attribute itself.
type Dormant func(namespace string, attribute, input engine.Attribute) bool

// Update approves exactly what is seen or dormant, and writes the file. Approvals with
// globs, accepted findings and comments stay. It reports whether the approvals changed.
func (f *File) Update(seen Seen, dormant Dormant) (changed bool, err error) {
	var withGlobs []Approval
	for _, approval := range f.Approved {
		if approval.hasGlob() {
			withGlobs = append(withGlobs, approval)
		}
	}
	needed := seen.notApprovedBy(withGlobs)
	for _, approval := range f.Approved {
		if !approval.hasGlob() {
			needed.addDormant(approval, dormant)
		}
	}

	audited := slices.Sorted(maps.Keys(seen))
	approved := groupIntoApprovals(needed, reusableGlobs(withGlobs, audited))
	// Approvals with globs keep their places in the list, and so their comments.
	for i, approval := range f.Approved {
		if approval.hasGlob() {
			approved = slices.Insert(approved, min(i, len(approved)), approval)
		}
	}

	text, err := f.textWith(approved)
	if err != nil {
		return false, err
	}
	changed = !slices.EqualFunc(f.Approved, approved, equalApprovals)
	f.Approved = approved
	return changed, textfile.Write(f.Path, text)
}

func (a Approval) hasGlob() bool {
	return slices.ContainsFunc(slices.Concat(a.Namespaces, a.Attributes, a.DerivedFrom), IsGlob)
}

func equalApprovals(a, b Approval) bool { return compareApprovals(a, b) == 0 }

// textWith returns the file's bytes with its list of approvals replaced.
func (f *File) textWith(approved []Approval) ([]byte, error) {
	root, err := f.editor.Tree(f.document)
	if err != nil {
		return nil, err
	}
	list, err := yamltree.FromValue(approved)
	if err != nil {
		return nil, err
	}
	yamltree.Set(root, "approved", list)
	return f.editor.Bytes()
}

// notApprovedBy returns the attributes that some approvals do not cover in full, each with all of its inputs.
func (s Seen) notApprovedBy(approvals []Approval) Seen {
	baseline := NodeInfoBaseline{Approved: approvals}
	rest := Seen{}
	for namespace, attributes := range s {
		ofNamespace := baseline.For(namespace)
		for attribute, inputs := range attributes {
			approved, newInputs := ofNamespace.Check(attribute, inputs)
			if !approved || len(newInputs) > 0 {
				rest.add(namespace, attribute, inputs...)
			}
		}
	}
	return rest
}

// add records that a namespace sees an attribute. It keeps the inputs sorted, and without repeats.
func (s Seen) add(namespace string, attribute engine.Attribute, inputs ...engine.Attribute) {
	if s[namespace] == nil {
		s[namespace] = map[engine.Attribute][]engine.Attribute{}
	}
	all := slices.Concat(s[namespace][attribute], inputs)
	slices.Sort(all)
	s[namespace][attribute] = slices.Compact(all)
}

// addDormant adds the dormant parts of an old approval that has no globs.
func (s Seen) addDormant(old Approval, dormant Dormant) {
	for _, namespace := range old.Namespaces {
		for _, name := range old.Attributes {
			s.addDormantAttribute(namespace, unescape(name), old.DerivedFrom, dormant)
		}
	}
}

// addDormantAttribute keeps a dormant attribute with all of its old inputs, and
// adds to one that is in use those of its old inputs that are dormant.
func (s Seen) addDormantAttribute(namespace string, attribute engine.Attribute, oldInputs []string, dormant Dormant) {
	_, inUse := s[namespace][attribute]
	if !inUse && !dormant(namespace, attribute, "") {
		return
	}
	s.add(namespace, attribute)
	if attribute.Source() != "value" { // only a value has inputs
		return
	}
	for _, name := range oldInputs {
		input := unescape(name)
		if !inUse || dormant(namespace, attribute, input) {
			s.add(namespace, attribute, input)
		}
	}
}
