//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// wantNoGap creates and binds pods throughout a disturbance. Each must get its
// value at its bind, and a pod that was there before must not be written to.
func wantNoGap(t *testing.T, disturb func()) {
	t.Helper()
	m := newTeam(t)
	node := m.node("r1")
	before := m.place(m.asking("witness", nil), node)
	deliver := func(name string, preBound bool) error {
		pod := m.asking(name, nil)
		pod.Spec.SchedulerName = cluster.ByHand
		if preBound {
			pod.Spec.NodeName = node
		}
		pod, err := m.try(pod)
		if err != nil {
			return err
		}
		if !preBound {
			if err := cluster.Bind(c.Tenant, pod, node); err != nil {
				return err
			}
		}
		if pod, err = m.pods.Get(t.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		return errors.Join(differs(holding("r1"), owned(pod.Annotations)), differs("", pod.Annotations[engine.KeyChangedAt]),
			m.pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(0)))
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	defer func() { stop(); <-done }()
	go func() {
		defer close(done)
		for i := 0; ctx.Err() == nil; i++ {
			if err := deliver(fmt.Sprint("pod-", i), i%2 == 1); err != nil {
				t.Errorf("pod %d: %v", i, err)
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	disturb()

	// Once the leader has served another pod, it has been over the witness too.
	other := m.node("r1")
	m.place(m.asking("other", nil), other)
	m.setRack(other, "r2")
	m.await("other", holding("r2"))
	equal(t, before.ResourceVersion, m.get("witness").ResourceVersion)
}

func secretPath(t *testing.T) string {
	t.Helper()
	hooks := must(c.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "nodeinfo", metav1.GetOptions{}))(t)
	return *hooks.Webhooks[1].ClientConfig.Service.Path
}

// awaitRotation waits until a new credential is in use and the old one is gone.
func awaitRotation(t *testing.T, oldPath string) {
	t.Helper()
	eventually(t, func() error {
		secret := must(c.CoreV1().Secrets(cluster.System).Get(t.Context(), "nodeinfo", metav1.GetOptions{}))(t)
		if len(secret.Data) != 1 || secretPath(t) == oldPath {
			return errors.New("the rotation has not finished")
		}
		return nil
	})
}

// awaitExpiry waits until each replica serves a certificate that has between least and most left.
func awaitExpiry(t *testing.T, least, most time.Duration) {
	t.Helper()
	eventually(t, func() error {
		replicas, err := c.Replicas()
		for _, replica := range replicas {
			expiry := must(replica.Metric("nodeinfo_certificate_expiry_timestamp_seconds"))(t)
			if left := time.Until(time.Unix(int64(expiry), 0)); left < least || left > most {
				return fmt.Errorf("%s serves a certificate with %s left", replica.Name, left)
			}
		}
		return err
	})
}

func TestNoGapInDelivery(t *testing.T) {
	t.Cleanup(func() {
		check(t, c.Install())
		awaitExpiry(t, 8759*time.Hour, 8760*time.Hour)
	})
	t.Run("leader change", func(t *testing.T) {
		wantNoGap(t, func() {
			old := must(c.Leader())(t)
			kubectl(t, "", "delete", "pod", "-n", cluster.System, old.Name)
			check(t, c.Settle())
			lease := must(c.CoordinationV1().Leases(cluster.System).Get(t.Context(), "nodeinfo", metav1.GetOptions{}))(t)
			equal(t, "nodeinfo", lease.Labels["app.kubernetes.io/name"])
		})
	})
	t.Run("applying the same manifests again", func(t *testing.T) {
		path := secretPath(t)
		wantNoGap(t, func() {
			check(t, c.Install())
			rendered := must(cluster.Run("", "helm", "template", "nodeinfo", cluster.Path("controller/chart"), "-n", cluster.System))(t).Stdout
			kubectl(t, rendered, "apply", "--server-side", "--field-manager=gitops", "-f", "-")
			kubectl(t, rendered, "diff", "--server-side", "--field-manager=gitops", "-f", "-") // exits 1 if out of sync
			forgetManager(t, rendered, "gitops")
		})
		equal(t, path, secretPath(t))
	})
	t.Run("an upgrade that restarts every replica and rotates the certificate", func(t *testing.T) {
		wantNoGap(t, func() {
			path := secretPath(t)
			check(t, c.Install("--set=tls.lifetime=2m"))
			awaitRotation(t, path)
			awaitExpiry(t, 0, 2*time.Minute)
		})
	})
	t.Run("emptying the Secret", func(t *testing.T) {
		wantNoGap(t, func() {
			path := secretPath(t)
			kubectl(t, "", "patch", "secret", "nodeinfo", "-n", cluster.System, "-p", `{"data": null}`)
			awaitRotation(t, path)
		})
	})
}

// The API server keeps its connections to a replica that has left the Service. This test keeps
// those connections busy, so that a replica that closes one as it exits is likely to fail a request.
func TestARestartUnderLoadRefusesNoPod(t *testing.T) {
	const clients = 8
	m := newTeam(t)
	ctx, stop := context.WithCancel(t.Context())
	var creators sync.WaitGroup
	defer creators.Wait()
	defer stop()
	var admitted atomic.Int64
	for range clients {
		creators.Go(func() {
			for ctx.Err() == nil {
				_, err := m.pods.Create(t.Context(), m.asking("trial", nil), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				if err != nil {
					t.Error(err)
					return
				}
				admitted.Add(1)
			}
		})
	}

	for _, replica := range must(c.Replicas())(t) {
		kubectl(t, "", "delete", "pod", "-n", cluster.System, replica.Name)
		check(t, c.Settle())
	}
	if admitted.Load() == 0 {
		t.Error("no pod was admitted during the restart")
	}
}

// forgetManager ends a field manager's share in the objects, which would otherwise block Helm's next change.
func forgetManager(t *testing.T, manifests, manager string) {
	t.Helper()
	list := parse[metav1.PartialObjectMetadataList](t, kubectl(t, manifests, "get", "-f", "-", "-o", "json"))
	for _, object := range list.Items {
		bare := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "namespace": %q}}`, object.APIVersion, object.Kind, object.Name, object.Namespace)
		kubectl(t, bare, "apply", "--server-side", "--field-manager="+manager, "-f", "-")
	}
}

func TestCrashesLoseNothing(t *testing.T) {
	m := newTeam(t)
	steady, changing := m.node("r1"), m.node("r1")
	witness := m.place(m.asking("witness", nil), steady)
	m.place(m.asking("changing", nil), changing)
	for _, replica := range must(c.Replicas())(t) {
		check(t, must(replica.Process())(t).Kill())
	}
	m.setRack(changing, "r2")
	m.await("changing", holding("r2"))
	check(t, c.Settle())
	equal(t, witness.ResourceVersion, m.get("witness").ResourceVersion)
}
