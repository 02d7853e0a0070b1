// Package apitest is an in-process stand-in for a Kubernetes API server, for fast tests.
//
// It stores any resource as JSON, and serves get, list, watch and patch. It checks
// resource versions and UIDs, and runs no admission. It uses no socket, so that it
// works with testing/synctest, in which a watch's timeouts take no real time.
package apitest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

func init() {
	// The default handler sleeps by the real clock's distance from the fake one, which is decades.
	utilruntime.ErrorHandlers = nil
}

// Request is one call to the server.
type Request struct {
	// Verb is get, list, watch, patch or create.
	Verb                                   string
	Resource, Namespace, Name, Subresource string
	Body                                   string
}

// Server holds the objects. It is safe for concurrent use.
type Server struct {
	mu       sync.Mutex
	objects  map[objectKey]*unstructured.Unstructured
	requests []Request
	// events holds every change. The resource version of each is its position, counted from 1.
	events []event
	// changed is closed, and replaced, whenever a watch may have more to send.
	changed   chan struct{}
	silent    []string
	intercept func(Request) error
	mutate    func(*unstructured.Unstructured)
}

type objectKey struct{ resource, namespace, name string }

type event struct {
	resource string
	Type     watch.EventType            `json:"type"`
	Object   *unstructured.Unstructured `json:"object"`
}

// New returns a server that has no objects.
func New() *Server {
	return &Server{objects: map[objectKey]*unstructured.Unstructured{}, changed: make(chan struct{})}
}

// Config leads a client to the server.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://apitest.invalid", Transport: s}
}

// Put creates or replaces an object, given as YAML or JSON. Replacing one keeps its UID.
func (s *Server) Put(manifest string) {
	object := &unstructured.Unstructured{}
	text, err := yaml.YAMLToJSON([]byte(manifest))
	if err == nil {
		err = object.UnmarshalJSON(text)
	}
	if err != nil {
		panic(fmt.Sprintf("%v in %s", err, manifest))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(objectKey{resourceOf(object.GetKind()), object.GetNamespace(), object.GetName()}, object)
}

// store needs mu held. The object is never changed afterwards.
func (s *Server) store(key objectKey, object *unstructured.Unstructured) {
	version := strconv.Itoa(len(s.events) + 1)
	change := watch.Added
	object.SetResourceVersion(version)
	object.SetUID(types.UID("uid-" + version))
	object.SetGeneration(1)
	if old := s.objects[key]; old != nil {
		change = watch.Modified
		object.SetUID(old.GetUID())
		object.SetGeneration(old.GetGeneration())
		if string(encode(old.Object["spec"])) != string(encode(object.Object["spec"])) {
			object.SetGeneration(old.GetGeneration() + 1)
		}
	}
	s.objects[key] = object
	s.events = append(s.events, event{key.resource, change, object})
	s.wakeWatches()
}

// Delete removes an object, which must exist.
func (s *Server) Delete(resource, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{resource, namespace, name}
	last := s.objects[key].DeepCopy()
	last.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
	delete(s.objects, key)
	s.events = append(s.events, event{resource, watch.Deleted, last})
	s.wakeWatches()
}

// Patch changes an object, which must exist, as another client would.
func (s *Server) Patch(resource, namespace, name, patch string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{resource, namespace, name}
	patched, err := applyPatch(s.objects[key], types.MergePatchType, []byte(patch))
	if err != nil {
		panic(err)
	}
	s.store(key, patched)
}

// Get returns an object, which must exist.
func Get[T any](s *Server, resource, namespace, name string) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var object T
	if err := json.Unmarshal(encode(s.objects[objectKey{resource, namespace, name}].Object), &object); err != nil {
		panic(err)
	}
	return &object
}

// Silence makes the watches of these resources stall, with their connections open.
// With no resources, it lets them all catch up.
func (s *Server) Silence(resources ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = resources
	s.wakeWatches()
}

func (s *Server) wakeWatches() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Intercept has each later request put to a function first. An error of the API's
// becomes the answer. The function may call the server, and may be nil.
func (s *Server) Intercept(intercept func(Request) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Mutate lets a function change each object that a client creates or patches, as a webhook would.
func (s *Server) Mutate(mutate func(*unstructured.Unstructured)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mutate = mutate
}

// Count counts the requests so far that have one of the verbs, on a resource.
func (s *Server) Count(resource string, verbs ...string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, r := range s.requests {
		if r.Resource == resource && slices.Contains(verbs, r.Verb) {
			count++
		}
	}
	return count
}

// Encode writes an object as Put takes it.
func Encode[T any](object T) string { return string(encode(object)) }

func encode[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
