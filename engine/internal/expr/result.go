package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

const deliverableTypes = "a string, number or bool, or a list or string-keyed map of these"

// ErrTooLarge is the error of a result whose JSON would be past [attribute.MaxSize].
var ErrTooLarge = errors.New("the result is larger than 32 KiB")

// isDeliverable reports whether a result of type t may be written as text.
func isDeliverable(t *types.Type) bool {
	switch t.Kind() {
	case types.StringKind, types.IntKind, types.UintKind, types.DoubleKind, types.BoolKind, types.DynKind:
		return true
	case types.ListKind:
		return isDeliverable(t.Parameters()[0])
	case types.MapKind:
		key := t.Parameters()[0].Kind()
		return (key == types.StringKind || key == types.DynKind) && isDeliverable(t.Parameters()[1])
	default:
		return false
	}
}

// JSONObject writes attributes as one JSON object, just as a value that gave the same map would be.
func JSONObject(attributes map[attribute.Attribute]string) (string, error) {
	members := make(map[string]string, len(attributes))
	for a, text := range attributes {
		members[string(a)] = text
	}
	text, _, err := textOf(types.NewStringStringMap(types.DefaultTypeAdapter, members))
	return text, err
}

// textOf writes a value's result: a string as it is, and all else as JSON. A result of
// none is not present.
func textOf(result ref.Val) (text string, present bool, err error) {
	if optional, ok := result.(*types.Optional); ok {
		if !optional.HasValue() {
			return "", false, nil
		}
		result = optional.GetValue()
	}
	if s, ok := result.(types.String); ok {
		if !attribute.IsText(string(s)) {
			return "", false, attribute.ErrNotText
		}
		return string(s), true, nil
	}
	var out jsonWriter
	if err := out.write(result); err != nil {
		return "", false, err
	}
	return out.String(), true, nil
}

// jsonWriter writes compact JSON with sorted keys. Unlike encoding/json it stops as soon
// as it is past the size limit, since a list can repeat a large string for almost nothing.
type jsonWriter struct{ bytes.Buffer }

func (w *jsonWriter) write(v ref.Val) error {
	var err error
	switch v := v.(type) {
	case types.String:
		err = w.writeString(string(v))
	case types.Int:
		w.WriteString(strconv.FormatInt(int64(v), 10))
	case types.Uint:
		w.WriteString(strconv.FormatUint(uint64(v), 10))
	case types.Bool:
		w.WriteString(strconv.FormatBool(bool(v)))
	case types.Double:
		err = w.writeDouble(float64(v))
	case traits.Lister:
		err = w.writeList(v)
	case traits.Mapper:
		err = w.writeMap(v)
	default:
		err = fmt.Errorf("a value must give %s, not %s", deliverableTypes, v.Type().TypeName())
	}
	if err == nil && w.Len() > attribute.MaxSize {
		return ErrTooLarge
	}
	return err
}

// writeString leaves <, > and & as they are.
func (w *jsonWriter) writeString(s string) error {
	if !utf8.ValidString(s) {
		return attribute.ErrNotText
	}
	if len(s) > attribute.MaxSize {
		return ErrTooLarge
	}
	encoder := json.NewEncoder(&w.Buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return err
	}
	w.Truncate(w.Len() - len("\n")) // The encoder ends each value with a newline.
	return nil
}

func (w *jsonWriter) writeDouble(number float64) error {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Errorf("%v is not a finite number", number)
	}
	w.Write(must(json.Marshal(number)))
	return nil
}

func (w *jsonWriter) writeList(list traits.Lister) error {
	w.WriteByte('[')
	for i := range lengthOf(list) {
		if i > 0 {
			w.WriteByte(',')
		}
		if err := w.write(list.Get(types.Int(i))); err != nil {
			return err
		}
	}
	w.WriteByte(']')
	return nil
}

func (w *jsonWriter) writeMap(m traits.Mapper) error {
	w.WriteByte('{')
	for i, key := range sortedKeys(m) {
		if key.Type() != types.StringType {
			return fmt.Errorf("a map's keys must be strings, not %s", key.Type().TypeName())
		}
		if i > 0 {
			w.WriteByte(',')
		}
		if err := w.write(key); err != nil {
			return err
		}
		w.WriteByte(':')
		if err := w.write(m.Get(key)); err != nil {
			return err
		}
	}
	w.WriteByte('}')
	return nil
}
