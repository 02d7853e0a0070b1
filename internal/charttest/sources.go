package charttest

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/checkout"
)

// sourceList finds the alternatives in the chart's pattern for a controller-owned
// key, which reads (label|annotation|...)\.nodeinfo\.dev/.
var sourceList = regexp.MustCompile(`\(([a-z|]+)\)\\\.nodeinfo\\\.dev/`)

// Sources returns the attribute sources that the chart's condition for a
// controller-owned key names, in the chart's order.
func Sources() ([]string, error) {
	path := checkout.Path("controller/chart/templates/_conditions.tpl")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lists := sourceList.FindAllStringSubmatch(string(text), -1)
	if len(lists) != 1 {
		return nil, fmt.Errorf("%s: want one list of sources that matches %s, found %d", path, sourceList, len(lists))
	}
	return strings.Split(lists[0][1], "|"), nil
}
