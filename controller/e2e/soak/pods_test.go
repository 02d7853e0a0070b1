//go:build e2e

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

const (
	markKey = "value.nodeinfo.dev/mark"
	// stalenessBound is how long a watch may be silent before its replica stops delivering.
	stalenessBound = 15 * time.Second
)

// sighting is a value that a pod had, or that its container read.
type sighting struct {
	uid                      types.UID
	namespace, node, value   string
	inContainer, isProjected bool
}

// observe records the first revision at which each pod is seen with each value.
func (s *soak) observe(ctx context.Context) error {
	see := func(object any) { s.recordSightings(object.(*corev1.Pod)) }
	informer := informers.NewSharedInformerFactory(kube, 0).Core().V1().Pods().Informer()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    see,
		UpdateFunc: func(_, updated any) { see(updated) },
	})
	go informer.RunWithContext(ctx)
	return err
}

// recordSightings notes the values in a pod's annotations and labels, and any that its containers reported as they ended.
func (s *soak) recordSightings(pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	note := func(key sighting) {
		key.uid, key.namespace, key.node = pod.UID, pod.Namespace, pod.Spec.NodeName
		if _, seen := s.sightings[key]; !seen {
			s.sightings[key] = revision(pod.ResourceVersion)
		}
	}
	if _, has := pod.Annotations[secret.AnnotationKey()]; has {
		s.t.Errorf("%s/%s has %s, which no baseline approved", pod.Namespace, pod.Name, secret)
	}
	if value, has := pod.Annotations[markKey]; has {
		note(sighting{value: value})
		s.checkPin(pod, value)
	}
	for _, status := range pod.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil && strings.HasPrefix(ended.Message, "read:") {
			note(sighting{value: strings.TrimSpace(strings.TrimPrefix(ended.Message, "read:")), inContainer: true})
		}
	}
	for _, value := range s.projectedValues(pod) {
		if value != "" {
			note(sighting{value: value, isProjected: true})
		}
	}
}

// churnPods keeps a few pods alive on the given nodes, and replaces each in turn under the same name.
func (s *soak) churnPods(ctx context.Context, worker, alive int, nodes []*input, pause time.Duration) {
	random := rand.New(rand.NewPCG(*seed, uint64(worker)))
	for i := 0; ctx.Err() == nil; i++ {
		namespace := s.namespaces[i%alive%len(s.namespaces)].name
		name := fmt.Sprintf("pod-%d-%d", worker, i%alive)
		_ = kube.CoreV1().Pods(namespace).Delete(ctx, name, *metav1.NewDeleteOptions(0)) // there may be none yet
		pod, unrelated := newPod(namespace, name, random)
		err := s.place(ctx, pod, nodes[random.IntN(len(nodes))].name, random.IntN(4) == 0)
		if err != nil && unrelated && strings.Contains(err.Error(), "nodeinfo") {
			s.t.Errorf("an unrelated pod was refused: %v", err)
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(pause)
	}
}

// newPod returns, at random, a pod that asks in shorthand, one that is wired, or one that asks for nothing.
// A third of those that ask pin their value.
func newPod(namespace, name string, random *rand.Rand) (pod *corev1.Pod, unrelated bool) {
	pod = cluster.NewPod(namespace, name, map[string]string{engine.EnvPrefix + "MARK": "value/mark", engine.EnvPrefix + "SECRET": string(secret)})
	pod.Spec.SchedulerName = cluster.ByHand
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.Containers[0].Command = []string{"sh", "-c", `echo "read:$MARK" >/dev/termination-log`}
	switch random.IntN(5) {
	case 0:
		pod.Annotations = nil
		pod.Spec.Containers[0].Command = []string{"sh", "-c", `echo "projected:$PROJECTED" >/dev/termination-log`}
		return pod, true
	case 1, 2:
		pod = engine.Wire(pod).Pod
		clear(pod.Annotations)
	}
	pod.Annotations[engine.KeyOptional] = string(secret)
	if random.IntN(3) == 0 {
		pod.Annotations[engine.KeyPinned] = "value/mark"
	}
	return pod, false
}

// place creates and binds a pod, and records the earliest revision from which its values may come.
func (s *soak) place(ctx context.Context, pod *corev1.Pod, node string, preBound bool) error {
	if preBound {
		pod.Spec.NodeName = node
	}
	submitted := time.Now()
	pod, err := kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	created := revision(pod.ResourceVersion)
	if *freshness == "watched" {
		created = s.revisionAt(submitted.Add(-stalenessBound))
	} else if preBound {
		// Its admission comes before it is stored, but after all that was done before the request.
		created = s.revisionAt(submitted)
	}
	s.mu.Lock()
	s.created[pod.UID] = created
	s.mu.Unlock()
	if preBound {
		return nil
	}
	return cluster.Bind(kube, pod, node)
}
