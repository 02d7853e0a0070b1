package engine

import "strings"

// The annotations that a pod's author writes.
const (
	// EnvPrefix + NAME asks for an attribute as the env var NAME.
	EnvPrefix = "env." + Group + "/"
	// FilePrefix + NAME asks for an attribute as the file NAME.
	FilePrefix = "file." + Group + "/"
	// KeyMountPath is the folder of those files.
	KeyMountPath = Group + "/mount-path"
	// KeyContainers limits the shorthand to some containers.
	KeyContainers = Group + "/containers"
	// KeyOptional lists the attributes that the pod can start without.
	KeyOptional = Group + "/optional"
	// KeyGate is "false" on a pod that must never be refused or held.
	KeyGate = Group + "/gate"
	// KeyLabels lists the attributes to also set as pod labels.
	KeyLabels = Group + "/labels"
)

// The annotations that the controller writes, besides those of attributes.
const (
	// KeyReady is "true" while every required attribute is delivered, and otherwise absent.
	KeyReady = Group + "/ready"
	// KeyMissing lists the attributes asked for and not delivered.
	KeyMissing = Group + "/missing"
	// KeyChangedAt is when a delivered value last changed, in RFC 3339.
	KeyChangedAt = Group + "/changed-at"

	keyAll = Group + "/all"
)

// IsOwned reports whether only the controller may set the pod annotation or label.
func IsOwned(key string) bool {
	_, isAttribute := AttributeOfKey(key)
	return isAttribute || isStatusKey(key)
}

// IsShorthand reports whether the annotation has no more effect once a pod is wired.
func IsShorthand(key string) bool {
	return strings.HasPrefix(key, EnvPrefix) || strings.HasPrefix(key, FilePrefix) || key == KeyMountPath || key == KeyContainers
}

// isSetting reports whether the annotation adjusts a request, and asks for no env var or file.
func isSetting(key string) bool {
	return key == KeyOptional || key == KeyLabels || key == KeyGate || key == KeyMountPath || key == KeyContainers
}

func isStatusKey(key string) bool { return key == KeyReady || key == KeyMissing || key == KeyChangedAt }

// inGroup reports whether key lies in nodeinfo's domain.
func inGroup(key string) bool {
	domain, _, found := strings.Cut(key, "/")
	return found && (domain == Group || strings.HasSuffix(domain, "."+Group))
}

// splitList reads a comma-separated annotation.
func splitList(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
