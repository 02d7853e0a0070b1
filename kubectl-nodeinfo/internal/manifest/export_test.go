package manifest

// The limits, for tests that stand outside the package so that they can use the editor.
const (
	MaxObjectSize = maxObjectSize
	MaxParts      = maxParts
)
