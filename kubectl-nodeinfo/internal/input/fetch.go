package input

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// The Fetch methods add the cluster's objects beneath those of the files.
// Without a cluster they do nothing.

func (inv *Inventory) fetch(ctx context.Context, q Query) error {
	if inv.Cluster == nil {
		return nil
	}
	err := inv.Cluster.Read(ctx, q, func(d *manifest.Document) {
		if q.Kind == kindPolicy {
			inv.addPolicy(d)
		} else {
			inv.add(q.Kind, d)
		}
	})
	inv.decoding.drainTo(0)
	if q.Name != "" && apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return inv.Diagnostics.Err()
}

// fetchNamed fetches the named objects that the files lack, or else all.
func fetchNamed[T any](ctx context.Context, inv *Inventory, r Resource, have *objects[T], names []string) error {
	if len(names) == 0 {
		return inv.fetch(ctx, Query{Resource: r})
	}
	for _, name := range names {
		if _, known := have.byName[name]; !known {
			if err := inv.fetch(ctx, Query{Resource: r, Name: name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// FetchNodes fetches the named nodes, or else all.
func (inv *Inventory) FetchNodes(ctx context.Context, names ...string) error {
	return fetchNamed(ctx, inv, nodeResource, &inv.nodes, names)
}

// FetchNamespaces fetches the named namespaces, or else all.
func (inv *Inventory) FetchNamespaces(ctx context.Context, names ...string) error {
	return fetchNamed(ctx, inv, namespaceResource, &inv.namespaces, names)
}

// FetchPolicies fetches the policies unless the whole set was given. Ending up
// with none is an error.
func (inv *Inventory) FetchPolicies(ctx context.Context) error {
	if len(inv.Config.Policies) == 0 {
		if err := inv.fetch(ctx, Query{Resource: PolicyResource}); err != nil && !apierrors.IsNotFound(err) { // not found: no CRD
			return err
		}
	}
	switch {
	case inv.Policies.Len() > 0:
		return nil
	case len(inv.Config.Policies) > 0:
		return fmt.Errorf("%w; what -p names holds none", ErrNoPolicies)
	case inv.Cluster != nil:
		return fmt.Errorf("%w; cluster %s has none", ErrNoPolicies, inv.Cluster.Name)
	}
	return ErrNoPolicies
}

// FetchWorkload fetches one workload, unless the files have it.
func (inv *Inventory) FetchWorkload(ctx context.Context, ref Ref) error {
	if inv.Workload(ref) != nil {
		return nil
	}
	return inv.fetch(ctx, Query{Resource: workloadResource(ref.Kind), Namespace: ref.Namespace, Name: ref.Name})
}

// FetchWorkloads fetches those of one namespace, or of all if it is empty. It
// returns the resources that may not be listed.
func (inv *Inventory) FetchWorkloads(ctx context.Context, namespace string) (forbidden []string, err error) {
	return inv.fetchEach(ctx, workloadResources, namespace)
}

// FetchAccess fetches RBAC objects, and returns the resources that may not be listed.
func (inv *Inventory) FetchAccess(ctx context.Context) (forbidden []string, err error) {
	return inv.fetchEach(ctx, accessResources, "")
}

func (inv *Inventory) fetchEach(ctx context.Context, resources []Resource, namespace string) (forbidden []string, err error) {
	for _, r := range resources {
		if err := inv.fetch(ctx, Query{Resource: r, Namespace: namespace}); apierrors.IsForbidden(err) {
			forbidden = append(forbidden, r.Plural)
		} else if err != nil {
			return nil, err
		}
	}
	return forbidden, nil
}
