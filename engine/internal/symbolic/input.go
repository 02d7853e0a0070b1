package symbolic

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Map names a map of the namespace or of the node, by the source of its attributes.
type Map struct {
	OfNamespace bool
	Source      string
}

// Entry is what a map has under one key.
type Entry struct {
	Map Map
	Key *Term
	// IsPresent says that the map has the key. Text means nothing where it is false.
	IsPresent logic.Formula
	Text      *Term
}

// Subject is an attribute that allows and denies are asked about. It is the variable attr.
type Subject struct {
	Source string
	Key    *Term
	// IsPresent says that the node has the attribute. It is true for a value.
	IsPresent logic.Formula
	// Entry is nil for a value.
	Entry *Entry

	text   value
	object *Term
	name   attribute.Attribute
}

// Name is empty unless the subject, which may be nil, is one attribute.
func (s *Subject) Name() attribute.Attribute {
	if s == nil {
		return ""
	}
	if key, isConstant := s.Key.text(); isConstant && s.name == "" {
		s.name = attribute.New(s.Source, key)
	}
	return s.name
}

// MayBeIn reports whether the subject may be among the attributes that a part of the variable node covers.
func (s *Subject) MayBeIn(part expr.Part) bool {
	key, isConstant := s.Key.text()
	return part.Source() == s.Source && (!part.IsKeyed || !isConstant || key == part.Key)
}

type entryKey struct {
	inputMap Map
	key      *Term
}

// input returns a string of which only the domain is known.
func (e *Evaluator) input(name string, domain *logic.Domain) *Term {
	t := e.intern(Term{kind: kindInput, celType: types.StringType, name: name})
	if t.variable == nil {
		e.giveVariable(t, domain)
	}
	return t
}

func (e *Evaluator) giveVariable(t *Term, domain *logic.Domain) {
	t.variable = e.graph.NewVariable(domain)
	e.termOfVariable[t.variable] = t
}

// entry returns what a map has under a key, which is a string.
func (e *Evaluator) entry(m Map, key *Term) *Entry {
	entry, ok := e.entries[entryKey{m, key}]
	if !ok {
		entry = e.newEntry(m, key)
		e.entries[entryKey{m, key}] = entry
	}
	if e.run != nil {
		e.run.program.noteEntry(entry)
	}
	return entry
}

func (e *Evaluator) newEntry(m Map, key *Term) *Entry {
	entry := &Entry{Map: m, Key: key, Text: e.stringTerm("")}
	name, isConstant := key.text()
	text, isPresent, isKnown := e.known.lookUp(m, name)
	switch {
	case isConstant && !e.domains.keys[m.Source].Allows(name, e.graph.Steps):
		entry.IsPresent = logic.False
	case m == namespaceLabels && name == corev1.LabelMetadataName:
		entry.IsPresent = logic.True
		entry.Text = e.namespaceName
	case isConstant && isKnown:
		entry.IsPresent = logic.Constant(isPresent)
		entry.Text = e.stringTerm(text)
	default:
		entry.IsPresent = e.graph.NewFlag()
		entry.Text = e.input(fmt.Sprint(m, key.id), e.domains.texts[m.Source])
		e.entryOfFlag[entry.IsPresent] = entry
		e.entryOfText[entry.Text] = entry
	}
	return entry
}

var namespaceLabels = Map{OfNamespace: true, Source: attribute.SourceLabel}

// contentOf returns what CEL finds in an entry: its text, or for an address the list of them.
func (e *Evaluator) contentOf(entry *Entry) *Term {
	if entry.Map.Source != attribute.SourceAddress {
		return entry.Text
	}
	addressType, isConstant := entry.Key.text()
	if !isConstant || e.known.Node == nil {
		return e.opaque(addressesOperation, types.NewListType(types.StringType), entry.Key)
	}
	var addresses []*Term
	for _, address := range e.known.Node.Addresses() {
		if string(address.Type) == addressType {
			addresses = append(addresses, e.stringTerm(address.Address))
		}
	}
	return e.list(addresses)
}

const addressesOperation = "addresses"

// AnyAttribute returns an attribute of one source that a pod could get, and whose key is unknown.
func (e *Evaluator) AnyAttribute(source string) *Subject {
	key := e.input("a key in "+source, e.domains.keys[source])
	key.isShared = true
	return e.within(deliverableLengths(source), e.subjectOf(e.entry(Map{Source: source}, key)))
}

// AnyLookup returns an attribute of one source that a value could look up. Its key may be any text, since
// the denies are asked about a key even if no node could have it. Each role has an attribute of its own.
func (e *Evaluator) AnyLookup(source, role string) *Subject {
	most := e.lookupLengths(source)
	key := e.input(fmt.Sprint("the key of ", role, " in ", source, most), e.domains.anyText)
	return e.within(most, e.subjectOf(e.entry(Map{Source: source}, key)))
}

// Attribute returns one attribute of the node.
func (e *Evaluator) Attribute(a attribute.Attribute) *Subject {
	return e.subjectOf(e.entry(Map{Source: a.Source()}, e.stringTerm(a.Key())))
}

// subjectOf returns the attribute in an entry of the node. Where it is absent, its text is empty.
func (e *Evaluator) subjectOf(entry *Entry) *Subject {
	object := e.attrObject(entry.Map.Source, entry.Key)
	if object.subject == nil {
		text := e.either(entry.IsPresent, e.just(entry.Text), e.just(e.stringTerm("")))
		object.subject = &Subject{
			Source: entry.Map.Source, Key: entry.Key, IsPresent: entry.IsPresent, Entry: entry, text: text, object: object,
		}
	}
	return object.subject
}

// Value returns the attribute value/NAME with some text. Without a text it has the empty one.
func (e *Evaluator) Value(name string, text *Term) *Subject {
	if text == nil {
		text = e.stringTerm("")
	}
	return e.valueSubject(e.stringTerm(name), text)
}

// AnyValue returns a value whose name and text are unknown.
func (e *Evaluator) AnyValue() *Subject {
	return e.valueSubject(e.input("a value's name", e.domains.anyText), e.input("a value's text", e.domains.anyText))
}

func (e *Evaluator) valueSubject(key, text *Term) *Subject {
	object := e.attrObject(attribute.SourceValue, key, text)
	if object.subject == nil {
		object.subject = &Subject{Source: attribute.SourceValue, Key: key, IsPresent: logic.True, text: e.just(text), object: object}
	}
	return object.subject
}

// objectType is the type of ns, node and attr. Their terms tell them apart.
var objectType = types.NewObjectType("object")

func (e *Evaluator) attrObject(source string, args ...*Term) *Term {
	return e.intern(Term{kind: kindObject, celType: objectType, name: "attr " + source, args: args})
}

// field returns a field of ns, node or attr.
func (e *Evaluator) field(object *Term, name string) (value, bool) {
	if object.subject != nil {
		return e.fieldOfAttr(object.subject, name)
	}
	m := Map{OfNamespace: object == e.namespace, Source: expr.Part{Field: name}.Source()}
	switch {
	case name == "name" && m.OfNamespace:
		return e.just(e.namespaceName), true
	case name == "name":
		return e.just(e.nodeName), true
	case m.Source == "" || m.OfNamespace && name != "labels" && name != "annotations":
		return failure, false
	}
	contentType := types.StringType
	if m.Source == attribute.SourceAddress {
		contentType = types.NewListType(contentType)
	}
	t := Term{kind: kindInputMap, celType: types.NewMapType(types.StringType, contentType), name: fmt.Sprint(m), inputMap: m}
	if !m.OfNamespace {
		t.sources = setOf(m.Source)
	}
	e.run.program.noteMap(m)
	return e.just(e.intern(t)), true
}

func (e *Evaluator) fieldOfAttr(subject *Subject, name string) (value, bool) {
	switch name {
	case "name":
		return e.just(e.join(e.stringTerm(subject.Source+"/"), subject.Key)), true
	case "source":
		return e.just(e.stringTerm(subject.Source)), true
	case "key":
		return e.just(subject.Key), true
	case "value":
		return subject.text, true
	default:
		return failure, false
	}
}
