package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// specsOf reads policies, each of which is lines for [spec].
func specsOf(policies [][]string) []PolicySpec {
	var specs []PolicySpec
	for _, lines := range policies {
		specs = append(specs, spec(lines...))
	}
	return specs
}

func within(t fataler, stored, approved [][]string) *PolicySet {
	return setOf(t, specsOf(stored)...).Within(setOf(t, specsOf(approved)...))
}

func TestABaselineLimitsWhatThePoliciesShow(t *testing.T) {
	const (
		zone, kind = "value x: node.labels.zone", "value x: node.labels.type"
		keys       = "value x: node.labels.map(k, k).join(' ')"
		ifNoSecret = "value x: node.labels.exists(k, k == 'secret') ? optional.none() : optional.of('shown')"
		long       = "value x: lists.range(2000).map(i, 'twenty bytes of text')"
	)
	for name, test := range map[string]struct {
		stored, approved [][]string
		attribute        Attribute
		want             string
	}{
		"what both show is visible":                {one("allow: true"), one("allow: attr.key == 'zone'"), "label/zone", "=a"},
		"an allow that it lacks shows nothing":     {one("allow: true"), one("allow: attr.key == 'zone'"), "label/secret", "NotApproved"},
		"its deny holds once the policy's is gone": {one("allow: true"), one("allow: true", denySecret), "label/secret", "NotApproved"},
		"its rule that fails approves nothing":     {one("allow: true"), one("allow: " + fails), "label/zone", "NotApproved"},
		"its match counts":                         {one("allow: true"), one("match: ns.name == 'other'", "allow: true"), "label/zone", "NotApproved"},
		"an empty one approves nothing":            {one(zone), nil, "value/x", "NotApproved"},
		"it allows nothing by itself":              {nil, one("allow: true"), "label/zone", "NotAllowed"},
		"nor does it define anything":              {one("allow: true"), one(zone), "value/x", "NotAllowed"},
		"a stored deny comes first":                {one("allow: true", denySecret), nil, "label/secret", "Denied"},
		"so does what the node lacks":              {one("allow: true"), nil, "label/none", "Absent"},
		"a value has its text":                     {one(zone), one(kind), "value/x", "=m7.large"},
		"a stored value that fails is withheld":    {one("value x: node.labels.none"), one(zone), "value/x", "Error"},
		"its value that is none is not approved":   {one(zone), one("value x: node.labels[?'none']"), "value/x", "NotApproved"},
		"its conflict still masks a value":         {one(zone), [][]string{{zone}, {"value x: 'hidden'"}}, "value/x", "NotApproved"},
		"a stored deny covers its value's input":   {one(zone, denySecret), one("value x: node.labels.secret"), "value/x", "NotApproved"},
		"and its value's text":                     {one(zone, "deny: attr.name == 'value/x' && attr.value == 'm7.large'"), one(kind), "value/x", "NotApproved"},
		"and a key in its value's loop":            {one(keys, denySecret), one(keys), "value/x", "=empty type zone"},
		"its own deny covers that key too":         {one(keys), one(keys, denySecret), "value/x", "=empty type zone"},
		"a stored deny cannot bring a value out":   {one(ifNoSecret, denySecret), one(ifNoSecret), "value/x", "NotApproved"},
		"its text may be too large":                {one(zone), one(long), "value/x", "TooLarge"},
		"approval comes before size":               {one(long), nil, "value/x", "NotApproved"},
		"* is put together afterwards":             {one("allow: true", zone), one("allow: attr.key == 'zone'", kind), All, `={"label/zone":"a","value/x":"m7.large"}`},
	} {
		outcome := within(t, test.stored, test.approved).Decide(namespace("ns", nil), sampleNode()).Outcome(test.attribute)
		if got := brief(outcome); got != test.want {
			t.Errorf("%s: got %.100s, want %s", name, got, test.want)
		}
	}
}

func TestAnOutcomeNamesTheStoredRulesAndTheBaselinesInputs(t *testing.T) {
	d := within(t, one("value x: node.labels.zone", "allow: true"), one("value x: node.labels.type")).Decide(namespace("ns", nil), sampleNode())
	if o := d.Outcome("value/x"); !slices.Equal(o.DerivedFrom, []Attribute{"label/type"}) {
		t.Errorf("got %+v", o)
	}
	if o := d.Outcome("label/zone"); len(o.Causes) != 1 || o.Causes[0].Rule.String() != "p0/allow1" {
		t.Errorf("got %+v", o)
	}
}

func TestAPinIsHeldWithinTheBaseline(t *testing.T) {
	const onlyInPool = "value rack: 'pool' in node.labels ? node.labels[?'rack'] : optional.none()"
	for name, test := range map[string]struct {
		attribute        Attribute
		stored, approved [][]string
		want             string
	}{
		"an equal baseline leaves it":            {"value/rack", one(rackValue, allowsRack), one(rackValue, allowsRack), "=r1"},
		"so does one with other layout":          {"value/rack", one(rackValue, allowsRack), one(rackValue+" // the rack", allowsRack), "=r1"},
		"and one that differs in something else": {"value/rack", one(rackValue, "allow: true"), one(rackValue), "=r1"},
		"a baseline without the value ends it":   {"value/rack", one(rackValue), one(allowsRack), "Absent"},
		"so does its deny of the input":          {"value/rack", one(rackValue), one(rackValue, "deny: attr.key == 'rack'"), "Absent"},
		"and a narrower stored value":            {"value/rack", one(onlyInPool), one(rackValue), "Absent"},
		"a label's pin outlasts its loss":        {"label/rack", one("allow: true"), one(allowsRack), "=r1"},
		"but not the loss of its approval":       {"label/rack", one(allowsRack), one(rackValue), "Absent"},
	} {
		request := pinning(test.attribute)
		has := holding(follow(t, request, moment{one(rackValue, allowsRack), nil, pairs{"rack": "r1"}}))
		d := within(t, test.stored, test.approved).Decide(namespace("ns", nil), nodeWith(nil, nil))
		if got := brief(request.Redeliver(d, has).Outcomes[0]); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestPlacementFollowsTheBaseline(t *testing.T) {
	ns := namespace("ns", nil)
	unapproved := within(t, one(rackValue), one(allowsRack))
	if got := unapproved.LabelsBehind(ns, "value/rack"); got.Choices != nil {
		t.Errorf("a tenant is told of %v, behind a value that is not approved", got)
	}
	if got := unapproved.NeverShown(ns, nil, []Attribute{"value/rack"}); len(got) != 1 {
		t.Errorf("a value that is not approved may be shown")
	}
	redefined := within(t, one(rackValue), one("value rack: node.labels[?'row']"))
	if got := fmt.Sprint(redefined.LabelsBehind(ns, "value/rack").Choices); got != "[[rack] [row]]" {
		t.Errorf("got %s, want the labels of both definitions", got)
	}
}

func TestWhatIsBeyondTheBaseline(t *testing.T) {
	apps, guard := []string{"allow: attr.source == 'label'"}, []string{denySecret}
	for name, test := range map[string]struct {
		stored, approved [][]string
		want             string
	}{
		"the same policies":         {[][]string{apps, guard}, [][]string{apps, guard}, ""},
		"a rewrite":                 {one("allow: attr.name.startsWith('label/')"), [][]string{apps}, ""},
		"a narrowing":               {[][]string{apps, guard}, [][]string{apps}, ""},
		"a deny that moves":         {[][]string{slices.Concat(apps, guard)}, [][]string{apps, guard}, ""},
		"a deny under a loop":       {[][]string{{"value x: node.labels"}, guard}, one("value x: node.labels"), ""},
		"a new allow":               {[][]string{apps, {"allow: attr.source == 'info'"}}, [][]string{apps}, "p1 shows"},
		"a deleted deny":            {[][]string{apps}, [][]string{apps, guard}, "p1 shows"},
		"a redefined value":         {one("value rack: node.labels[?'row']"), one(rackValue), "p0 shows"},
		"a change that is too hard": {[][]string{{"value rack: node.labels[?'rack'].optMap(r, r.substring(size(r) - size(r)))"}, {"allow: false"}}, one(rackValue), "p0 may show"},
		"an empty baseline":         {[][]string{apps, guard}, nil, "p0 shows"},
	} {
		var got []string
		for _, excess := range within(t, test.stored, test.approved).BeyondBaseline() {
			got = append(got, excess.Policy+map[bool]string{true: " may show", false: " shows"}[excess.Example == ""])
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALargeSetIsNotProvedToStayWithinItsBaseline(t *testing.T) {
	large := slices.Repeat([][]string{slices.Repeat([]string{"allow: false"}, 200)}, 15)
	stored := append(slices.Clone(large), []string{allowsRack}, []string{denySecret})
	want := []Excess{{Policy: "p15"}}
	if got := within(t, stored, append(large, []string{"allow: true"})).BeyondBaseline(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func recordsOf(policies ...[]string) []v1alpha1.ApprovedPolicy {
	records := []v1alpha1.ApprovedPolicy{}
	for i, s := range specsOf(policies) {
		records = append(records, v1alpha1.ApprovedPolicy{Name: fmt.Sprint("p", i), Spec: s})
	}
	return records
}

func TestABaselineWithAnErrorApprovesNothing(t *testing.T) {
	good := []string{"allow: ns.labels['warned'] == ''"}
	twice := recordsOf(good, good)
	twice[1].Name = "p0"
	misnamed := recordsOf(good)
	misnamed[0].Name = "Bad"
	for want, baseline := range map[string]v1alpha1.NodeInfoBaseline{
		"":                                    {Policies: recordsOf(good), Digest: BaselineDigest(recordsOf(good))},
		"policies":                            {},
		"digest":                              {Policies: recordsOf(good), Digest: BaselineDigest(recordsOf())},
		"policies[1].name":                    {Policies: twice},
		"policies[0].name":                    {Policies: misnamed},
		"policies[1].spec.deny[0].expression": {Policies: recordsOf(good, []string{"deny: attr."})},
	} {
		broken, _ := compileSpec("p1", spec("deny: attr."))
		approved, problems := CompileBaseline(&baseline, broken)
		var paths []string
		for _, p := range problems {
			paths = append(paths, p.Path.String())
		}
		if strings.Join(paths, " ") != want || (len(approved) > 0) != (want == "") {
			t.Errorf("got %d policies and %v, want a problem at %q", len(approved), problems, want)
		}
	}
}

// Stored baselines have digests. One that is made in another way would make each of them approve nothing.
func TestTheDigestStaysAsReleased(t *testing.T) {
	policies := [][]string{{"match: ns.name != 'é'", "allow: true", denySecret, rackValue}, {allowsRack}}
	const want = "sha256:45881b92baafbb1f25e2c7ef73298ff78dbba96d9b736eeccba9e7485b589122"
	if got := BaselineDigest(recordsOf(policies...)); got != want || setOf(t, specsOf(policies)...).Digest() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyLayoutAndProseLeaveAPolicyTheSame(t *testing.T) {
	const original = "attr.key == 'a b' || attr.key == '//'"
	for text, want := range map[string]bool{
		"attr.key=='a b'\n\t|| attr . key == '//' // why\r\n": true,
		"attr.key == 'a  b' || attr.key == '//'":              false,
		"attr.key == 'a b' // || attr.key == '//'":            false,
		"attr.key == 'a b' || attr.key == '//' #":             false,
		original + strings.Repeat(" ", 9000):                  false,
	} {
		changed := spec("deny: " + text)
		changed.Deny[0].Description = "prose"
		policy, _ := compileSpec("p", changed)
		if got := policy.IsSameAs(mustCompile(t, "p", spec("deny: "+original))); got != want {
			t.Errorf("%.60q: got %t", text, got)
		}
	}
	if mustCompile(t, "p", spec("deny d: true")).IsSameAs(mustCompile(t, "p", spec("allow d: true"))) {
		t.Error("a deny is the same as an allow")
	}
}

func TestDeniesNotIn(t *testing.T) {
	before := mustCompile(t, "p", spec("allow: true", "deny a: attr.key == 'a'", "deny b: attr.key == 'b'"))
	for want, later := range map[string]*Policy{
		"":          mustCompile(t, "p", spec("deny x: attr.key == 'b'", "deny y: attr.key == 'a'")),
		"match b":   mustCompile(t, "p", spec("deny a: attr.key == 'a'", "deny b: attr.key == 'c'")),
		"match a b": mustCompile(t, "p", spec("match: false", "deny a: attr.key == 'a'", "deny b: attr.key == 'b'")),
	} {
		var names []string
		if denies := before.DeniesNotIn(later); denies != nil {
			for _, rule := range NewPolicySet(denies).Rules() {
				names = append(names, rule.Name)
			}
		}
		if diff := cmp.Diff(want, strings.Join(names, " ")); diff != "" {
			t.Error(diff)
		}
	}
}
