package symbolic

import (
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// The patterns of the API server's validation, without their limits on length.
const (
	dnsLabel     = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	dnsSubdomain = dnsLabel + `(\.` + dnsLabel + `)*`
	labelName    = `[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?`
	// An annotation's key is checked in lower case, and Go lowers two runes beyond ASCII into it:
	// the Kelvin sign, and the capital I with a dot.
	anyCaseLetter = `A-Za-z0-9\x{212A}\x{130}`
	anyCaseLabel  = `[` + anyCaseLetter + `]([-` + anyCaseLetter + `]*[` + anyCaseLetter + `])?`
	anyCaseName   = `[` + anyCaseLetter + `]([-_.` + anyCaseLetter + `]*[` + anyCaseLetter + `])?`
	octet         = `([1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5])`
	oneTaint      = `(` + labelName + `)?:(NoSchedule|PreferNoSchedule|NoExecute)`
)

// domains says which strings the API server accepts in each place. A domain may be too wide, which
// can only cost a proof. If it were too narrow, a proof could be wrong.
type domains struct {
	anyText, namespaceName, nodeName *logic.Domain
	// keys and texts are indexed by source. A namespace's maps have those of the node's.
	keys, texts map[string]*logic.Domain
}

// patternOf returns a pattern that matches at least every string that a variable can hold. The variable may be nil.
func (d domains) patternOf(variable *logic.Variable) string {
	switch {
	case variable != nil && variable.Domain() == d.namespaceName:
		return dnsLabel
	case variable != nil && variable.Domain() == d.texts[attribute.SourceLabel]:
		return `(` + labelName + `)?`
	default:
		return `(?s:.*)`
	}
}

func newDomains(catalog *regular.Catalog) domains {
	whole := func(pattern string) regular.Constraint {
		return regular.Constraint{Language: catalog.MustMatch(`\A(?:` + pattern + `)\z`), IsIn: true}
	}
	without := func(pattern string) regular.Constraint {
		return regular.Constraint{Language: catalog.MustMatch(pattern)}
	}
	domain := func(samples string, constraints ...regular.Constraint) *logic.Domain {
		return &logic.Domain{Constraints: constraints, Samples: strings.Fields(samples)}
	}
	fixed := func(source string) *logic.Domain {
		keys := attribute.FixedKeys(source)
		return domain(strings.Join(keys, " "), whole(strings.Join(keys, "|")))
	}

	// The limits on length stand apart, since a search seldom needs them.
	longName := without(`(\A|/)[^/]{64,}\z`)
	longPrefix := without(`\A[^/]{254,}/`)
	labelKey := domain("example.com/a a", whole(`(`+dnsSubdomain+`/)?`+labelName), longName, longPrefix)
	annotationKey := domain("example.com/a a", whole(`(`+anyCaseLabel+`(\.`+anyCaseLabel+`)*/)?`+anyCaseName), longName, longPrefix)
	resourceName := domain("cpu memory pods example.com/a")
	quantity := domain("1 2 8Gi", whole(`[+-]?[0-9.]+[A-Za-z]*[+-]?[0-9]*`))
	notEmpty := domain("a b", whole(`(?s:.+)`))
	labelValue := domain("a b", whole(`(`+labelName+`)?`), longName)
	address := domain("192.0.2.1 192.0.2.2")
	spec := domain("10.0.0.0/24 10.0.1.0/24 a", notEmpty.Constraints...)
	taint := domain(":NoSchedule :NoExecute a:NoSchedule", whole(oneTaint+`(,`+oneTaint+`)*`))

	// These are sure to be valid, where a domain is wider than what the API server accepts, or else more natural.
	address.Preferred = whole(octet + `(\.` + octet + `){3}`).Language
	spec.Preferred = whole(`(` + octet + `\.){3}0/24|(` + octet + `\.){2}0\.0/16|f[0-9a-f]{3}::/64`).Language
	taint.Preferred = whole(`[^,]*|[^,]*:NoSchedule,[^,]*:NoExecute`).Language
	annotationKey.Preferred = labelKey.Constraints[0].Language
	resourceName.Preferred = labelKey.Constraints[0].Language
	quantity.Preferred = whole(`[1-9][0-9]?[1-9]?|[1-9][0-9]{0,2}[KMG]i`).Language
	labelValue.Preferred = whole(`.+`).Language
	return domains{
		anyText:       domain("a b"),
		namespaceName: domain("example other", whole(dnsLabel), longName),
		nodeName:      domain("example other", whole(dnsSubdomain), without(`\A.{254}`)),
		keys: map[string]*logic.Domain{
			attribute.SourceAddress:     domain("InternalIP ExternalIP Hostname InternalDNS ExternalDNS a"),
			attribute.SourceAllocatable: resourceName,
			attribute.SourceAnnotation:  annotationKey,
			attribute.SourceCapacity:    resourceName,
			attribute.SourceCondition:   domain("Ready MemoryPressure a"),
			attribute.SourceInfo:        fixed(attribute.SourceInfo),
			attribute.SourceLabel:       labelKey,
			attribute.SourceSpec:        fixed(attribute.SourceSpec),
			attribute.SourceTaint:       labelKey,
		},
		texts: map[string]*logic.Domain{
			attribute.SourceAddress:     address,
			attribute.SourceAllocatable: quantity,
			attribute.SourceAnnotation:  domain("a b"),
			attribute.SourceCapacity:    quantity,
			attribute.SourceCondition:   domain("True False Unknown"),
			attribute.SourceInfo:        notEmpty,
			attribute.SourceLabel:       labelValue,
			attribute.SourceSpec:        spec,
			attribute.SourceTaint:       taint,
		},
	}
}
