// Package apitest is an in-process stand-in for a Kubernetes API server, for fast tests.
//
// It stores any resource as JSON, and serves get, list, watch, patch, delete and discovery. It checks
// resource versions and UIDs, and runs no admission. It needs no socket, so that it
// works with testing/synctest, in which a watch's timeouts take no real time.
package apitest

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"
)

func init() {
	// client-go's default error handler limits its rate by sleeping. Under testing/synctest it would
	// sleep for the distance between the real clock and the fake one, which is decades.
	utilruntime.ErrorHandlers = nil
	// The tests break watches and requests on purpose, and the logs of that would bury a failure.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	klog.SetSlogLogger(slog.Default())
}

// Request is one call to the server.
type Request struct {
	// Verb is get, list, watch, patch, create, update, delete or discover. For the last, Name is the API
	// version, if any. A list of one name has the verb find, and a server-side apply has apply.
	Verb                                   string
	Resource, Namespace, Name, Subresource string
	Body                                   string
}

// Server stores the objects. It is safe for concurrent use.
type Server struct {
	mu       sync.Mutex
	objects  map[objectKey]*unstructured.Unstructured
	requests []Request
	// events lists every change. The resource version of each is its position, counted from 1.
	events []event
	// changed is closed, and replaced, whenever a watch may have more to send.
	changed chan struct{}
	// These are set by Silence, Stall, Intercept and Mutate.
	silent    []string
	stalled   []string
	intercept func(Request) error
	mutate    func(*unstructured.Unstructured)
}

type objectKey struct{ resource, namespace, name string }

// event is one change, which encodes as a watch sends it.
type event struct {
	resource string
	Type     watch.EventType            `json:"type"`
	Object   *unstructured.Unstructured `json:"object"`
}

// New returns a server that has no objects.
func New() *Server {
	return &Server{objects: map[objectKey]*unstructured.Unstructured{}, changed: make(chan struct{})}
}

// Config returns the configuration for a client that calls this server.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://apitest.invalid", Transport: s, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

// Put creates or replaces an object, given as YAML or JSON. Replacing one keeps its UID.
func (s *Server) Put(manifest string) {
	text, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		panic(fmt.Sprintf("%v in %s", err, manifest))
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(text); err != nil {
		panic(fmt.Sprintf("%v in %s", err, manifest))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{resource: resourceOf(object.GetKind()), namespace: object.GetNamespace(), name: object.GetName()}
	s.storeLocked(key, object)
}

// storeLocked sets the object's resource version, UID and generation as the API server
// would, and records the change. The object must not be changed afterwards.
func (s *Server) storeLocked(key objectKey, object *unstructured.Unstructured) {
	version := strconv.Itoa(len(s.events) + 1)
	change := watch.Added
	object.SetResourceVersion(version)
	object.SetUID(types.UID("uid-" + version))
	object.SetGeneration(1)
	if old := s.objects[key]; old != nil {
		change = watch.Modified
		object.SetUID(old.GetUID())
		object.SetGeneration(old.GetGeneration())
		if contentOf(old) != contentOf(object) {
			object.SetGeneration(old.GetGeneration() + 1)
		}
	}
	s.objects[key] = object
	s.events = append(s.events, event{resource: key.resource, Type: change, Object: object})
	s.wakeWatchesLocked()
}

// contentOf writes out the fields of an object whose change raises its generation.
func contentOf(object *unstructured.Unstructured) string {
	content := maps.Clone(object.Object)
	delete(content, "metadata")
	delete(content, "status")
	return string(encode(content))
}

// Delete removes an object, which must exist.
func (s *Server) Delete(resource, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleteLocked(objectKey{resource: resource, namespace: namespace, name: name})
}

func (s *Server) deleteLocked(key objectKey) {
	last := s.objects[key].DeepCopy()
	last.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
	delete(s.objects, key)
	s.events = append(s.events, event{resource: key.resource, Type: watch.Deleted, Object: last})
	s.wakeWatchesLocked()
}

// Patch applies a merge patch to an object, which must exist, as another client would.
func (s *Server) Patch(resource, namespace, name, patch string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{resource: resource, namespace: namespace, name: name}
	patched, err := applyPatch(s.objects[key], types.MergePatchType, []byte(patch))
	if err != nil {
		panic(err)
	}
	s.storeLocked(key, patched)
}

// Get returns an object, which must exist.
func Get[T any](s *Server, resource, namespace, name string) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{resource: resource, namespace: namespace, name: name}
	var object T
	if err := json.Unmarshal(encode(s.objects[key].Object), &object); err != nil {
		panic(err)
	}
	return &object
}

// Silence makes the watches of these resources hang, with their connections open.
// With no resources, it lets them all catch up.
func (s *Server) Silence(resources ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = resources
	s.wakeWatchesLocked()
}

// Stall makes the watches of these resources miss every change and still end on time, as
// they do when the API server's own cache has stalled. With no resources, it lets them all catch up.
func (s *Server) Stall(resources ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = resources
	s.wakeWatchesLocked()
}

func (s *Server) wakeWatchesLocked() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Intercept passes each later request to a function first, or to none if it is nil. If
// the function returns a StatusError, that is the response. Any other error fails the
// request as a broken connection would. The function may call the server.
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
	for _, request := range s.requests {
		if request.Resource == resource && slices.Contains(verbs, request.Verb) {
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
