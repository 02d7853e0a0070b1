package output

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// maxItemTexts bounds the items of one list whose text is remembered.
const maxItemTexts = 1 << 15

// writeAuditData prints the same JSON or YAML as [Write] would. An audit may have a million
// exposures and findings, most of which differ only in their namespace, so each is encoded
// once without it.
func writeAuditData(w io.Writer, format Format, report *audit.Report) error {
	withoutLists := *report
	withoutLists.Exposures = nil
	withoutLists.Findings = nil
	withoutLists.Accepted = nil
	object, err := marshal(&withoutLists)
	if err != nil {
		return err
	}

	d := &dataWriter{out: bufio.NewWriterSize(w, bufferSize), syntax: syntaxOf(format)}
	ofExposure := func(exposure *audit.Exposure) *string { return &exposure.Namespace }
	ofFinding := func(finding *audit.Finding) *string { return &finding.Namespace }

	separator := d.objectStart
	for key, value := range yamltree.Members(object) {
		d.write(separator)
		separator = d.separator
		switch {
		case key == "exposures" && len(report.Exposures) > 0:
			writeList(d, key, report.Exposures, ofExposure)
		case key == "findings" && len(report.Findings) > 0:
			writeList(d, key, report.Findings, ofFinding)
		case key == "accepted" && len(report.Accepted) > 0:
			writeList(d, key, report.Accepted, ofFinding)
		default:
			d.write(d.escaped(d.member(key, value)))
		}
	}
	d.write(d.objectEnd)
	return errors.Join(d.err, d.out.Flush())
}

// dataWriter writes the pieces of one JSON or YAML object.
type dataWriter struct {
	syntax
	out *bufio.Writer
	// err is the first failure to encode. The buffer keeps the first failure to write.
	err error
}

func (d *dataWriter) write(text string) { _, _ = d.out.WriteString(text) }

// escaped returns encoded text as it is to be written, and records the error, if any.
func (d *dataWriter) escaped(text []byte, err error) string {
	if d.err == nil {
		d.err = err
	}
	return string(escapeQuoted(text))
}

// itemText is the text of an item, before and after its namespace.
type itemText struct{ before, after string }

// writeList writes a member whose value is a list that is not empty. namespaceOf points at an item's namespace.
func writeList[T any](d *dataWriter, name string, items []T, namespaceOf func(*T) *string) {
	texts := map[string]itemText{}
	// The items are sorted by namespace, so it is enough to remember the last.
	lastNamespace, spelling := "", `""`
	separator := fmt.Sprintf(d.listStart, name)
	var item T
	var key []byte
	for _, item = range items {
		namespace := *namespaceOf(&item)
		*namespaceOf(&item) = ""
		key = appendKey(key[:0], reflect.ValueOf(&item).Elem())
		text, known := texts[string(key)]
		if !known {
			if len(texts) >= maxItemTexts {
				clear(texts)
			}
			text = encodeItem(d, &item)
			texts[string(key)] = text
		}
		if namespace != lastNamespace {
			lastNamespace = namespace
			spelling = d.escaped(d.text(namespace))
		}
		d.write(separator)
		d.write(text.before)
		d.write(spelling)
		d.write(text.after)
		separator = d.separator
	}
	d.write(d.listEnd)
}

// appendKey appends bytes that are equal for two values of one type only if the values are.
// It is several times as fast as encoding them.
func appendKey(key []byte, value reflect.Value) []byte {
	switch value.Kind() {
	case reflect.String:
		key = binary.AppendUvarint(key, uint64(value.Len()))
		return append(key, value.String()...)
	case reflect.Int:
		return binary.AppendVarint(key, value.Int())
	case reflect.Slice:
		key = binary.AppendUvarint(key, uint64(value.Len()))
		for i := range value.Len() {
			key = appendKey(key, value.Index(i))
		}
		return key
	case reflect.Struct:
		for i := range value.NumField() {
			key = appendKey(key, value.Field(i))
		}
		return key
	case reflect.Pointer:
		if value.IsNil() {
			return append(key, 0)
		}
		return appendKey(append(key, 1), value.Elem())
	default:
		return fmt.Appendf(key, "%#v;", value)
	}
}

// encodeItem encodes an item whose namespace is empty.
func encodeItem[T any](d *dataWriter, item *T) itemText {
	value, err := marshal(item)
	if err == nil {
		value, err = d.item(value)
	}
	// Quotes within a string are escaped, so no string can pass for this member.
	before, after, _ := strings.Cut(d.escaped(value, err), d.namespaceKey+`""`)
	return itemText{before: before + d.namespaceKey, after: after}
}
