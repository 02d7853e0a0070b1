package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/auth/rbac/validation"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

func rule(group, resource string, verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}}
}

// builtInRoles holds what matters here of the roles that every cluster has, for
// manifests that bind them.
var builtInRoles = func() map[string][]rbacv1.PolicyRule {
	roles := map[string][]rbacv1.PolicyRule{
		"cluster-admin":            rule("*", "*", "*"),
		"system:kubelet-api-admin": append(rule("", "nodes", "get"), rule("", "nodes/proxy", "*")...),
	}
	for _, name := range strings.Fields(`admin edit view system:auth-delegator system:discovery system:basic-user system:monitoring
		system:public-info-viewer system:service-account-issuer-discovery system:volume-scheduler system:persistent-volume-provisioner`) {
		roles[name] = nil
	}
	for _, name := range strings.Fields(`heapster kube-scheduler node node-problem-detector node-proxier
		controller:attachdetach-controller controller:daemon-set-controller controller:endpointslice-controller controller:node-controller
		controller:persistent-volume-binder controller:pod-garbage-collector controller:route-controller controller:service-controller controller:ttl-controller`) {
		roles["system:"+name] = rule("", "nodes", "list")
	}
	for _, name := range strings.Fields(`kube-controller-manager controller:generic-garbage-collector controller:namespace-controller controller:resourcequota-controller`) {
		roles["system:"+name] = rule("*", "*", "list")
	}
	return roles
}()

// aggregatedInto gives the built-in roles that take in each built-in role's rules.
var aggregatedInto = map[string][]string{"admin": {"admin", "edit", "view"}, "edit": {"edit", "view"}, "view": {"view"}}

// roles resolves role references.
type roles map[rbacv1.RoleRef]*rbacv1.ClusterRole

func roleKey(namespace, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: namespace, Name: name}
}

// rules returns a role's rules, with those that aggregation brings in.
func (all roles) rules(key rbacv1.RoleRef, visited map[rbacv1.RoleRef]bool) (rules []rbacv1.PolicyRule, known bool) {
	if visited[key] {
		return nil, true
	}
	visited[key] = true
	var selectors []metav1.LabelSelector
	if role := all[key]; role != nil {
		if rules, known = slices.Clone(role.Rules), true; role.AggregationRule != nil {
			selectors = role.AggregationRule.ClusterRoleSelectors
		}
	} else if key.APIGroup == "" {
		rules, known = builtInRoles[key.Name]
		rules = slices.Clone(rules)
		for _, name := range aggregatedInto[key.Name] {
			selectors = append(selectors, metav1.LabelSelector{MatchLabels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + name: "true"}})
		}
	}
	for _, written := range selectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for other, role := range all {
			if err == nil && role.Namespace == "" && selector.Matches(labels.Set(role.Labels)) {
				more, _ := all.rules(other, visited)
				rules = append(rules, more...)
			}
		}
	}
	return rules, known
}

// permits reports whether rules allow one of verbs on the named object, or on
// any object if name is empty.
func permits(rules []rbacv1.PolicyRule, group, resource, name string, verbs ...string) bool {
	return slices.ContainsFunc(rules, func(owned rbacv1.PolicyRule) bool {
		if name != "" && len(owned.ResourceNames) > 0 && !slices.Contains(owned.ResourceNames, name) {
			return false
		}
		owned.ResourceNames = nil
		return slices.ContainsFunc(verbs, func(verb string) bool {
			covered, _ := validation.Covers([]rbacv1.PolicyRule{owned}, rule(group, resource, verb))
			return covered
		})
	})
}

// home returns the namespace whose pods can act as subject. It is empty if
// those of every namespace can.
func home(subject rbacv1.Subject, binding input.Binding) (namespace string, ok bool) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		namespace = cmp.Or(subject.Namespace, binding.Namespace)
	case rbacv1.UserKind:
		if rest, found := strings.CutPrefix(subject.Name, "system:serviceaccount:"); found {
			namespace, _, _ = strings.Cut(rest, ":")
		}
	case rbacv1.GroupKind:
		if rest, found := strings.CutPrefix(subject.Name, "system:serviceaccounts:"); found {
			return rest, true
		}
		return "", slices.Contains([]string{"system:serviceaccounts", "system:authenticated", "system:unauthenticated"}, subject.Name)
	}
	return namespace, namespace != ""
}

func (a *Audit) checkAccess() {
	bindings := a.Inventory.Access.Bindings()
	if len(a.Inventory.ForbiddenAccess) > 0 {
		a.skip("you may not list "+strings.Join(a.Inventory.ForbiddenAccess, ", "), rbacBypass, namespaceWritable)
	} else if len(bindings) == 0 {
		a.skip("no RoleBinding or ClusterRoleBinding was given", rbacBypass, namespaceWritable)
	}
	all, unknown := roles{}, map[string]bool{}
	for _, role := range a.Inventory.Access.Roles() {
		all[roleKey(role.Namespace, role.Name)] = role
	}
	for _, binding := range bindings {
		key := roleKey("", binding.RoleRef.Name)
		if binding.RoleRef.Kind == "Role" {
			key.APIGroup = binding.Namespace
		}
		rules, known := all.rules(key, map[rbacv1.RoleRef]bool{})
		// In a cluster, a binding to a missing role grants nothing.
		if !known && a.Inventory.Cluster == nil && binding.RoleRef.Name != "extension-apiserver-authentication-reader" {
			unknown[binding.RoleRef.Kind+"/"+binding.RoleRef.Name] = true
		}
		for _, subject := range binding.Subjects {
			// Kubernetes' own components, and nodeinfo's, have their rights by design.
			namespace, _ := home(subject, binding)
			own := namespace == metav1.NamespaceSystem && binding.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults" ||
				binding.Labels["app.kubernetes.io/name"] == cluster.InstallName && namespace != "" && namespace == cmp.Or(a.Inventory.Installation.Namespace, "nodeinfo-system")
			if !own {
				a.checkBypass(binding, subject, rules)
				a.checkWritable(binding, subject, rules)
			}
		}
	}
	if len(unknown) > 0 {
		a.skip("these roles are bound, but were not given: "+plural.Some(slices.Sorted(maps.Keys(unknown)), 3), rbacBypass, namespaceWritable)
	}
}

func grant(binding input.Binding, subject rbacv1.Subject, namespace, right, fix string) Finding {
	object := binding.Kind + "/" + binding.Name
	return Finding{
		Namespace: namespace, Object: object, Position: binding.Position, Fix: fix,
		Message: fmt.Sprintf("%s %s can %s, through %s and %s/%s", subject.Kind, subject.Name, right, object, binding.RoleRef.Kind, binding.RoleRef.Name),
	}
}

func (a *Audit) checkBypass(binding input.Binding, subject rbacv1.Subject, rules []rbacv1.PolicyRule) {
	namespace, ok := home(subject, binding)
	// A RoleBinding grants nothing on what has no namespace, whatever its role.
	if !ok || binding.Namespace != "" || a.Namespace != "" && namespace != "" && namespace != a.Namespace {
		return
	}
	var readable []string
	// An update or a patch answers with the whole object too.
	reads := []string{"get", "list", "watch", "update", "patch"}
	if permits(rules, "", "nodes", "", reads...) {
		readable = append(readable, "nodes")
	} else if permits(rules, "", "nodes/status", "", "get", "update", "patch") {
		readable = append(readable, "nodes/status")
	}
	if permits(rules, "", "nodes/proxy", "", "get", "create") {
		readable = append(readable, "nodes/proxy")
	}
	if permits(rules, "admissionregistration.k8s.io", cluster.MutatingWebhooks.Plural, cluster.InstallName, reads...) {
		readable = append(readable, "the webhook configuration")
	}
	if len(readable) == 0 {
		return
	}
	f := grant(binding, subject, namespace, "read "+strings.Join(readable, ", "),
		"no policy limits it: take that right away and ask through nodeinfo, or accept this finding in the baseline")
	if namespace != "" || a.Namespace != "" {
		f.Namespace = cmp.Or(namespace, a.Namespace)
		a.add(rbacBypass, f)
		return
	}
	for _, f.Namespace = range a.Names {
		a.add(rbacBypass, f)
	}
}

func (a *Audit) checkWritable(binding input.Binding, subject rbacv1.Subject, rules []rbacv1.PolicyRule) {
	// A request on a Namespace counts as being within it, so a RoleBinding is enough.
	namespaces := []string{binding.Namespace}
	if own, ok := home(subject, binding); binding.Namespace == "" && own != "" {
		namespaces = []string{own}
	} else if binding.Namespace == "" && ok {
		namespaces = a.Names
	}
	for _, name := range namespaces {
		writable := func(resource string) bool { return permits(rules, "", resource, name, "update", "patch") }
		if a.Namespaces[name] == nil || !writable("namespaces") && !writable("namespaces/status") {
			continue
		}
		if labels, annotations := a.Policies.Set().NamespaceReaders(a.Namespaces[name]); len(labels)+len(annotations) > 0 {
			a.add(namespaceWritable, grant(binding, subject, name,
				fmt.Sprintf("edit its Namespace, which %s reads", slices.Concat(labels, annotations)[0]),
				"it can choose which policies apply to it: take that right away, or match on ns.name"))
		}
	}
}
