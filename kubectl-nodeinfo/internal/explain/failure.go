package explain

import (
	"fmt"
	"regexp"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
)

// maxErrorLength bounds the error of a rule, since CEL may quote a whole annotation in it.
const maxErrorLength = 200

// notShown stands for the part of an error that may come from the node.
const notShown = "(the node's text is not shown)"

// fixedWording matches as much of the start of an error as cannot come from a node.
var fixedWording = regexp.MustCompile(`^(?:` + strings.Join([]string{
	// These are the engine's.
	`(?s:does not compile: .*)`,
	`(?:operation cancelled: )?cost limit exceeded`,
	`\d+ rules and values are more than the limit of \d+`,
	`a quantity may have at most 255 digits, and an exponent of at most 3`,
	`a time zone must be 'UTC' or an offset such as '\+02:00', since named zones differ between machines`,
	`a value must give [a-z, -]+ not [\w.]+`,
	`a map's keys must be strings, not [\w.]+`,
	`the expression must give bool, but gave [\w.]+`,
	`the node does not exist`,
	`the policy has too many operations to compile in time`,
	`the regular expression repeats too much`,
	`the text holds a NUL or is not UTF-8`,
	`(?:NaN|[+-]Inf) is not a finite number`,
	// These are CEL's.
	`no such (?:key|field)`,
	`no such overload(?:: [\w@.]+$)?`,
	`type conversion error(?: from '[\w.]+' to '[\w.]+')?`,
	`(?:division|modulus) by zero`,
	`(?:unsigned integer|integer|duration|timestamp) overflow`,
	`index out of (?:bounds|range)`,
	`invalid (?:substring range|UTF-8 in bytes, cannot convert to string)`,
	`optional\.none\(\) dereference`,
	`error parsing regexp|Illegal regex`,
	// These are Kubernetes'.
	`(?:URL|network address) parse error during conversion from string`,
	`quantities must match the regular expression '\S+'`,
	`unable to parse (?:numeric part of quantity|quantity's suffix)`,
	`cannot convert value to integer`,
}, "|") + `)`)

// addressError matches the errors of ip(), which quote the text before they say what is wrong.
var addressError = regexp.MustCompile(`^(?:IP|IPv4-mapped IPv6) [Aa]ddress "`)

// describeFailure returns a rule's error without the text of any node. A report may be posted where everyone can read
// it, and a rule may have been given denied text. That text may be cut up or changed by the time that an error quotes it,
// so it cannot be searched for. Only wording that is known to be fixed is kept.
func describeFailure(kind engine.RuleKind, expression string, err error) string {
	message := err.Error()
	fixed := fixedWording.FindString(message)
	key, isMissingKey := strings.CutPrefix(message, "no such key: ")
	switch {
	case kind == engine.KindMatch: // A match cannot read the node.
		return shorten(message)
	case fixed == message, isMissingKey && isWrittenIn(expression, key):
		return shorten(message)
	case fixed != "":
		return fixed + " " + notShown
	case addressError.MatchString(message):
		return "not a valid IP address " + notShown
	}
	return "a function refused its argument " + notShown
}

// isWrittenIn reports whether an expression has a key as a constant, or as the name of a field.
func isWrittenIn(expression, key string) bool {
	quoted := regexp.QuoteMeta(key)
	// The pattern does not compile if the key is not UTF-8, and no expression has such a key.
	isWritten, _ := regexp.MatchString(`'`+quoted+`'|"`+quoted+`"|\.`+quoted+`\b`, expression)
	return isWritten
}

func shorten(message string) string {
	if len(message) <= maxErrorLength {
		return message
	}
	return fmt.Sprintf("%.*s...", maxErrorLength, message)
}
