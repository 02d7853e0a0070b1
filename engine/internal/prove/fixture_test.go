package prove

import (
	"fmt"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

// setOf compiles policies named p0, p1 and so on, each from lines that [fixture.Spec] takes.
func setOf(policies ...string) policy.Set {
	var compiled []*policy.Policy
	for i, lines := range policies {
		source := &v1alpha1.NodeInfoPolicy{Spec: fixture.Spec(strings.Split(lines, "\n")...)}
		source.Name = fmt.Sprint("p", i)
		p, _ := policy.Compile(source)
		compiled = append(compiled, p)
	}
	return policy.NewSet(compiled)
}
