package expr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// CEL's own cost limit charges for a call after it has run, so it bounds neither
// time nor memory. Here every loop and call is paid for beforehand, from the
// size of its operands. A unit is one step of a loop's body, one element of a
// list, or runesPerUnit runes of text.
//
// A higher price would make policies fail that users have stored.
const (
	costLimit    = 50_000
	runesPerUnit = 32
	// constantDiscount divides the price of a constant, whose size the policy's own limits bound.
	constantDiscount = 4
	// overLimit is a cost that ends any evaluation. Larger ones are cut to it, so that sums cannot overflow.
	overLimit = costLimit + 1
)

// charge adds to the cost, and ends the evaluation once that is past the limit. It
// panics, as CEL's own limit does, because || and && can swallow an error.
func (e *evaluation) charge(units int) {
	e.spent += min(max(units, 0), overLimit)
	if e.spent > costLimit && !e.isWriting {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: "cost limit exceeded"})
	}
}

// IsOutOfCost reports whether an evaluation failed by passing the cost limit.
func IsOutOfCost(err error) bool { return errors.As(err, &interpreter.EvalCancelledError{}) }

// chargeForListing pays for a pass over some keys of the node. If the expression is also
// evaluated once for each key, the work is quadratic, and so is the price.
func (e *evaluation) chargeForListing(keys int) {
	const keysPerUnit = 64
	if e.isPerAttribute {
		keys = min(keys, costLimit)
		e.charge(keys / keysPerUnit * keys)
	}
}

// costOfReading returns the cost of one pass over all of v. It gives up just past limit,
// since lists that share their elements can be vastly larger than memory.
func costOfReading(v ref.Val, limit int) int {
	const urlBytesPerUnit = 4 // A URL's query is parsed anew on each use.
	switch v := v.(type) {
	case types.String:
		return CostOfText(runesIn(string(v)))
	case types.Bytes:
		return len(v) / runesPerUnit
	case apiservercel.URL:
		return len(v.String()) / urlBytesPerUnit
	case apiservercel.Semver:
		return len(v.String()) / runesPerUnit
	case *types.Optional:
		if !v.HasValue() {
			return 0
		}
		return costOfReading(v.GetValue(), limit)
	case traits.Lister:
		cost := lengthOf(v)
		for it := v.Iterator(); cost <= limit && it.HasNext() == types.True; {
			cost += costOfReading(it.Next(), limit-cost)
		}
		return cost
	case traits.Mapper:
		cost := 2 * lengthOf(v)
		for it := v.Iterator(); cost <= limit && it.HasNext() == types.True; {
			key := it.Next()
			cost += costOfReading(key, limit) + costOfReading(v.Get(key), limit-cost)
		}
		return cost
	default:
		return 0
	}
}

// runesIn is the length by which a text is priced. A byte that is not UTF-8 is read as a rune of three, so the
// API server's limits, which are in bytes, bound this as they would not bound the bytes.
func runesIn(text string) int { return utf8.RuneCountInString(text) }

// lengthOf is CEL's size(v), or 0 for what has no size.
func lengthOf(v ref.Val) int {
	sizer, ok := v.(traits.Sizer)
	if !ok {
		return 0
	}
	length, _ := sizer.Size().(types.Int)
	return int(length)
}

// readsAllOf reports whether function may read all of the collection that is its argument at index.
func readsAllOf(function string, index int, collection ref.Val) bool {
	switch function {
	case "size", "dyn", "type", "first", "last", "hasValue", "value", "optional.of", "optional.ofNonZeroValue":
		return false
	case operators.Add:
		return false // Joining lists copies no element's contents. It is paid for in extraCost.
	case operators.In:
		_, isMap := collection.(traits.Mapper)
		return index == 0 || !isMap
	case "cel.@mapInsert":
		return index == 1
	default:
		return true
	}
}

// extraCost is the cost of a call beyond one pass over its arguments. The receiver of a
// method is the first of those.
func extraCost(function string, args []ref.Val) int {
	switch function {
	case operators.Add:
		if list, ok := args[1].(traits.Lister); ok {
			return lengthOf(list)
		}
		return 0
	case "replace": // text.replace(old, new, limit)
		return countMatches(args, 3) * runesIn(stringAt(args, 2)) / runesPerUnit
	case "split": // text.split(separator, limit)
		return countMatches(args, 2)
	case "join": // list.join(separator)
		return lengthOf(args[0]) * runesIn(stringAt(args, 1)) / runesPerUnit
	case "indexOf", "lastIndexOf":
		return runesIn(stringAt(args, 0)) * runesIn(stringAt(args, 1)) / (8 * runesPerUnit)
	case "distinct":
		return CostOfComparing(args[0], lengthOf(args[0]))
	case "sets.contains", "sets.equivalent", "sets.intersects":
		return CostOfComparing(args[0], lengthOf(args[1]))
	case "lists.range":
		length, _ := args[0].(types.Int)
		return int(min(length, overLimit))
	case "format":
		return costOfPrecisions(stringAt(args, 0))
	default:
		return 0
	}
}

// stringAt returns one argument, or "" if it is missing or no string.
func stringAt(args []ref.Val, index int) string {
	if index >= len(args) {
		return ""
	}
	text, _ := args[index].(types.String)
	return string(text)
}

// countMatches counts the places where the second argument stands in the first, up to
// the limit that the call may give at limitIndex.
func countMatches(args []ref.Val, limitIndex int) int {
	count := strings.Count(stringAt(args, 0), stringAt(args, 1))
	if limitIndex >= len(args) {
		return count
	}
	if limit, ok := args[limitIndex].(types.Int); ok && limit >= 0 {
		return int(min(int64(count), int64(limit)))
	}
	return count
}

// CostOfComparing is the cost of comparing each element of a list with so many others.
func CostOfComparing(list ref.Val, others int) int {
	const comparisonsPerUnit = 4
	return costOfReading(list, costLimit) * others / comparisonsPerUnit
}

var formatPrecision = regexp.MustCompile(`%\.([0-9]+)`)

// costOfPrecisions counts the digits that a format such as %.1000f asks for.
func costOfPrecisions(format string) int {
	cost := 0
	for _, match := range formatPrecision.FindAllStringSubmatch(format, -1) {
		digits, _ := strconv.Atoi(match[1]) // A number that is out of range gives the largest int.
		cost += min(digits, overLimit)
	}
	return cost
}

var (
	hugeQuantity = regexp.MustCompile(`^[+-]?(?:[0-9.]{256}|[0-9.]*[eE][+-]?[0-9]{200}|[0-9.]*[eE][+-]?0*[1-9][0-9]{3,}$)`)

	errHugeQuantity = errors.New("a quantity may have at most 255 digits, and an exponent of at most 3")
	errTimeZone     = errors.New("a time zone must be 'UTC' or an offset such as '+02:00', since named zones differ between machines")
)

// checkArguments refuses the calls that no price would make safe, or the same on every machine.
func checkArguments(function string, args []ref.Val) error {
	last, isString := args[len(args)-1].(types.String)
	if !isString {
		return nil
	}
	parsesQuantity := function == "quantity" || function == "isQuantity"
	if parsesQuantity && hugeQuantity.MatchString(string(last)) {
		return errHugeQuantity
	}
	if len(args) == 2 && needsTimeZoneFiles(function, string(last)) {
		return errTimeZone
	}
	return nil
}

// needsTimeZoneFiles reports whether x.function(zone) would read the machine's time zone
// files. Of the functions whose names start with "get", only a timestamp's take an argument.
func needsTimeZoneFiles(function, zone string) bool {
	return strings.HasPrefix(function, "get") && zone != "" && zone != "UTC" && !strings.Contains(zone, ":")
}
