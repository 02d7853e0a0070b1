package input

import (
	"cmp"

	rbacv1 "k8s.io/api/rbac/v1"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Access holds RBAC objects. A ClusterRole or ClusterRoleBinding has no namespace.
type Access struct {
	roles    objects[*rbacv1.ClusterRole]
	bindings objects[Binding]
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	*rbacv1.RoleBinding
	Position diagnostic.Position
}

// Roles returns Roles and ClusterRoles alike, by namespace and name.
func (a *Access) Roles() []*rbacv1.ClusterRole { return a.roles.sorted() }

// Bindings returns them by namespace and name.
func (a *Access) Bindings() []Binding { return a.bindings.sorted() }

func (inv *Inventory) addAccess(kind string, d *manifest.Document) {
	scope := func(namespace string) string {
		if kind == "Role" || kind == "RoleBinding" {
			return cmp.Or(namespace, inv.Namespace)
		}
		return ""
	}
	if kind == "Role" || kind == "ClusterRole" {
		role, found := decodeNamed[rbacv1.ClusterRole](d)
		if inv.diagnostics = append(inv.diagnostics, found...); role != nil {
			role.Namespace = scope(role.Namespace)
			inv.Access.roles.put(d, role.Namespace+"/"+role.Name, role)
		}
		return
	}
	binding, found := decodeNamed[rbacv1.RoleBinding](d)
	if inv.diagnostics = append(inv.diagnostics, found...); binding != nil {
		binding.Kind, binding.Namespace = kind, scope(binding.Namespace)
		inv.Access.bindings.put(d, binding.Namespace+"/"+binding.Name, Binding{binding, d.Locate(nil)})
	}
}
