package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// authenticationReader is a Role that every cluster has in kube-system. Many charts bind it,
// and it grants nothing that matters here.
const authenticationReader = "extension-apiserver-authentication-reader"

// groupsOfEveryPod are the groups that the pods of any namespace can act as.
var groupsOfEveryPod = []string{"system:serviceaccounts", "system:authenticated", "system:unauthenticated"}

// grant is the rights that one binding gives to one of its subjects.
type grant struct {
	binding input.Binding
	subject rbacv1.Subject
	rights  rights
}

// podNamespace returns the namespace whose pods can act as the subject, which is empty if
// those of every namespace can. usableByPods is false if none can, as for a person.
func (g grant) podNamespace() (namespace string, usableByPods bool) {
	switch g.subject.Kind {
	case rbacv1.ServiceAccountKind:
		namespace = cmp.Or(g.subject.Namespace, g.binding.Namespace)
	case rbacv1.UserKind:
		if rest, found := strings.CutPrefix(g.subject.Name, "system:serviceaccount:"); found {
			namespace, _, _ = strings.Cut(rest, ":")
		}
	case rbacv1.GroupKind:
		if rest, found := strings.CutPrefix(g.subject.Name, "system:serviceaccounts:"); found {
			return rest, true
		}
		return "", slices.Contains(groupsOfEveryPod, g.subject.Name)
	}
	return namespace, namespace != ""
}

// finding says that the subject can take some action that concerns a namespace.
func (g grant) finding(namespace, action, fix string) Finding {
	binding := g.binding.Kind + "/" + g.binding.Name
	role := g.binding.RoleRef.Kind + "/" + g.binding.RoleRef.Name
	return Finding{
		Namespace: namespace,
		Object:    binding,
		Position:  g.binding.Position,
		Message:   fmt.Sprintf("%s %s can %s, through %s and %s", g.subject.Kind, g.subject.Name, action, binding, role),
		Fix:       fix,
	}
}

// checkAccess finds the rights with which a namespace can get around the policies.
func (a *Audit) checkAccess() {
	bindings := a.inv.Access.Bindings()
	if len(a.inv.ForbiddenAccess) > 0 {
		a.skip("you may not list "+strings.Join(a.inv.ForbiddenAccess, ", "), rbacBypass, namespaceWritable)
	} else if len(bindings) == 0 {
		a.skip("no RoleBinding or ClusterRoleBinding was given", rbacBypass, namespaceWritable)
	}

	roles := indexRoles(a.inv.Access.Roles())
	unknownRoles := map[string]bool{}
	for _, binding := range bindings {
		granted, known := roles.grantedBy(binding)
		// In a cluster, a binding to a missing role grants nothing. Files may simply leave the role out.
		if !known && a.inv.Cluster == nil && binding.RoleRef.Name != authenticationReader {
			unknownRoles[binding.RoleRef.Kind+"/"+binding.RoleRef.Name] = true
		}
		for _, subject := range binding.Subjects {
			g := grant{binding: binding, subject: subject, rights: granted}
			if !a.isByDesign(g) {
				a.checkBypass(g)
				a.checkWritable(g)
			}
		}
	}
	if len(unknownRoles) > 0 {
		names := slices.Sorted(maps.Keys(unknownRoles))
		a.skip("these roles are bound, but were not given: "+plural.Some(names, 3), rbacBypass, namespaceWritable)
	}
}

// isByDesign reports whether a grant is to one of Kubernetes' own components, or to nodeinfo's controller.
func (a *Audit) isByDesign(g grant) bool {
	namespace, _ := g.podNamespace()
	if namespace == metav1.NamespaceSystem && g.binding.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults" {
		return true
	}
	controllerNamespace := cmp.Or(a.inv.Installation.Namespace, "nodeinfo-system")
	return namespace == controllerNamespace && g.binding.Labels["app.kubernetes.io/name"] == cluster.InstallName
}

// checkBypass reports a grant with which pods can learn about nodes without asking nodeinfo.
func (a *Audit) checkBypass(g grant) {
	const fix = "no policy limits it: take that right away and ask through nodeinfo, or accept this finding in the baseline"
	namespace, usableByPods := g.podNamespace()
	// A RoleBinding grants nothing on what has no namespace, whatever its role.
	if !usableByPods || g.binding.Namespace != "" {
		return
	}
	affected := a.scope.Names
	if namespace != "" {
		if a.onlyNamespace != "" && namespace != a.onlyNamespace {
			return
		}
		affected = []string{namespace}
	}
	readable := readableNodeSources(g.rights)
	if len(readable) == 0 {
		return
	}
	finding := g.finding("", "read "+strings.Join(readable, ", "), fix)
	for _, name := range affected {
		finding.Namespace = name
		a.add(rbacBypass, finding)
	}
}

// readableNodeSources names what the rights let one read that gives a node's attributes away.
func readableNodeSources(granted rights) []string {
	// An update or a patch answers with the whole object too.
	readVerbs := []string{"get", "list", "watch", "update", "patch"}
	var readable []string
	if granted.permit("", "nodes", "", readVerbs...) {
		readable = append(readable, "nodes")
	} else if granted.permit("", "nodes/status", "", "get", "update", "patch") {
		readable = append(readable, "nodes/status")
	}
	if granted.permit("", "nodes/proxy", "", "get", "create") {
		readable = append(readable, "nodes/proxy")
	}
	// The configuration holds the secret path on which the controller answers.
	if granted.permit("admissionregistration.k8s.io", cluster.MutatingWebhooks.Plural, cluster.InstallName, readVerbs...) {
		readable = append(readable, "the webhook configuration")
	}
	return readable
}

// checkWritable reports a grant with which a subject can edit the labels or annotations of a Namespace that a policy reads.
func (a *Audit) checkWritable(g grant) {
	const fix = "it can choose which policies apply to it: take that right away, or match on ns.name"
	for _, name := range a.namespacesOf(g) {
		ns := a.scope.Namespaces[name]
		if ns == nil || !canEditNamespace(g.rights, name) {
			continue
		}
		labelReaders, annotationReaders := a.scope.Policies.Set().NamespaceReaders(ns)
		if readers := slices.Concat(labelReaders, annotationReaders); len(readers) > 0 {
			a.add(namespaceWritable, g.finding(name, fmt.Sprintf("edit its Namespace, which %s reads", readers[0]), fix))
		}
	}
}

// namespacesOf returns the namespaces that the subject of a grant belongs to.
func (a *Audit) namespacesOf(g grant) []string {
	// A request on a Namespace counts as being within it, so a RoleBinding is enough to edit one.
	if g.binding.Namespace != "" {
		return []string{g.binding.Namespace}
	}
	namespace, usableByPods := g.podNamespace()
	if !usableByPods {
		return nil
	}
	if namespace == "" {
		return a.scope.Names
	}
	return []string{namespace}
}

func canEditNamespace(granted rights, name string) bool {
	return granted.permit("", "namespaces", name, "update", "patch") ||
		granted.permit("", "namespaces/status", name, "update", "patch")
}
