package attribute

import (
	"errors"
	"strings"
	"unicode/utf8"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// MaxSize is the most text, in bytes, that one attribute can deliver.
const MaxSize = 32 << 10

// ErrNotText is the error of an attribute that fails [IsText].
var ErrNotText = errors.New("the text holds a NUL or is not UTF-8")

// IsText reports whether an annotation and an env var can both hold s unchanged.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// keyOfAll is the annotation that carries [All].
const keyOfAll = v1alpha1.Group + "/all"

// AnnotationKey is the pod annotation that carries the attribute, and the pod
// label where one is asked for. An annotation's key has room for only one slash, so
// label/example.com/rack becomes example.com.label.nodeinfo.dev/rack.
func (a Attribute) AnnotationKey() string {
	if a == All {
		return keyOfAll
	}
	domain := a.Source() + "." + v1alpha1.Group + "/"
	if prefix, name, ok := strings.Cut(a.Key(), "/"); ok {
		return prefix + "." + domain + name
	}
	return domain + a.Key()
}

// FromAnnotationKey is the inverse of [Attribute.AnnotationKey].
func FromAnnotationKey(key string) (Attribute, bool) {
	if key == keyOfAll {
		return All, true
	}
	domain, name, hasDomain := strings.Cut(key, "/")
	subdomain, isOurs := strings.CutSuffix(domain, "."+v1alpha1.Group)
	if !hasDomain || !isOurs {
		return "", false
	}
	// The source is the subdomain's last part. Whatever stands before it is the key's own prefix.
	dot := strings.LastIndexByte(subdomain, '.')
	source := subdomain[dot+1:]
	if !IsSource(source) {
		return "", false
	}
	if dot >= 0 {
		name = subdomain[:dot] + "/" + name
	}
	return New(source, name), true
}
