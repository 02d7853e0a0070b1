package pods

import (
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// maxBasisSize is the most bytes that a pin's basis takes.
const maxBasisSize = 16

// Pin is the controller's record of one pinned attribute. The text is in the attribute's own annotation.
type Pin struct {
	// Basis is a digest of the rules under which the text was given.
	Basis string
	// Differs is true if the node would now give other text, or none.
	Differs bool
}

// Pins is the content of the annotations KeyPinBasis and KeyPinDiffers.
type Pins map[attribute.Attribute]Pin

// ReadPins reads the records in a pod's annotations. A malformed one has a basis that nothing matches.
func ReadPins(annotations map[string]string) Pins {
	var pins Pins // Most pods have none, and need no map.
	for _, item := range splitList(annotations[KeyPinBasis]) {
		if pins == nil {
			pins = Pins{}
		}
		name, basis, _ := strings.Cut(item, "=")
		pins[attribute.Attribute(name)] = Pin{Basis: basis}
	}
	for _, name := range splitList(annotations[KeyPinDiffers]) {
		if pin, isRecorded := pins[attribute.Attribute(name)]; isRecorded {
			pin.Differs = true
			pins[attribute.Attribute(name)] = pin
		}
	}
	return pins
}

// WriteTo sets the annotations that hold the records. It sets none that would be empty.
func (p Pins) WriteTo(annotations map[string]string) {
	var records, differing []string
	for _, a := range slices.Sorted(maps.Keys(p)) {
		records = append(records, string(a)+"="+p[a].Basis)
		if p[a].Differs {
			differing = append(differing, string(a))
		}
	}
	if len(records) > 0 {
		annotations[KeyPinBasis] = strings.Join(records, ",")
	}
	if len(differing) > 0 {
		annotations[KeyPinDiffers] = strings.Join(differing, ",")
	}
}

// sizeOfPins returns the most bytes of annotations that the records of some asks can take.
func sizeOfPins(asks []Ask) int {
	size := 0
	for _, ask := range asks {
		if ask.Pinned {
			size += len(ask.Attribute) + len("=") + maxBasisSize + len(",")
			size += len(ask.Attribute) + len(",")
		}
	}
	if size == 0 {
		return 0
	}
	return size + len(KeyPinBasis) + len(KeyPinDiffers)
}
