package input

import (
	"cmp"

	rbacv1 "k8s.io/api/rbac/v1"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Access is the RBAC objects that were read. A Role is kept as a ClusterRole that has a
// namespace, and a ClusterRoleBinding as a RoleBinding that has none.
type Access struct {
	roles    objects[*rbacv1.ClusterRole]
	bindings objects[Binding]
	// uses has every workload, whether or not it uses nodeinfo.
	uses objects[workload.AccountUse]
	// Unreadable lists the workloads whose service account could not be read, as NAMESPACE/KIND/NAME.
	Unreadable []string
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	*rbacv1.RoleBinding
	Position diagnostic.Position
}

// Roles returns Roles and ClusterRoles alike, in order of namespace and name.
func (a *Access) Roles() []*rbacv1.ClusterRole { return a.roles.sorted() }

// Bindings returns the bindings of both kinds, in order of namespace and name.
func (a *Access) Bindings() []Binding { return a.bindings.sorted() }

func (inv *Inventory) addRole(kind string, d *manifest.Document) {
	role, problems := decodeNamed[rbacv1.ClusterRole](d)
	inv.report(problems...)
	if role == nil {
		return
	}
	role.Namespace = inv.rbacNamespace(kind, role.Namespace)
	inv.Access.roles.put(d, role.Namespace+"/"+role.Name, role)
}

func (inv *Inventory) addBinding(kind string, d *manifest.Document) {
	binding, problems := decodeNamed[rbacv1.RoleBinding](d)
	inv.report(problems...)
	if binding == nil {
		return
	}
	binding.Kind = kind
	binding.Namespace = inv.rbacNamespace(kind, binding.Namespace)
	inv.Access.bindings.put(d, binding.Namespace+"/"+binding.Name, Binding{RoleBinding: binding, Position: d.Locate(nil)})
}

// rbacNamespace returns the namespace that an RBAC object belongs to, given the one that it names.
func (inv *Inventory) rbacNamespace(kind, named string) string {
	if kind == "ClusterRole" || kind == "ClusterRoleBinding" {
		return ""
	}
	return cmp.Or(named, inv.Namespace)
}
