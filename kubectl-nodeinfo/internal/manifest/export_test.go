package manifest

// The limits are exported for the tests, which stand outside the package so that they can import yamledit.
const (
	MaxObjectSize = maxObjectSize
	MaxParts      = maxParts
)
