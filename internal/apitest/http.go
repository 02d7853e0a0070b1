package apitest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// latency keeps the start and the end of a request apart on a fake clock.
const latency = time.Millisecond

// listKinds has the kind of a list of each resource that is read with a typed client, which needs it.
var listKinds = map[string]string{
	"pods":                "PodList",
	"nodes":               "NodeList",
	"namespaces":          "NamespaceList",
	"nodeinfopolicies":    "NodeInfoPolicyList",
	"nodeinfobaselines":   "NodeInfoBaselineList",
	"nodeinfoprojections": "NodeInfoProjectionList",
}

func resourceOf(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// RoundTrip implements [http.RoundTripper].
func (s *Server) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	time.Sleep(latency)
	defer time.Sleep(latency)

	code := http.StatusOK
	body, err := s.serve(httpRequest)
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := failure.Status()
		status.APIVersion = "v1"
		status.Kind = "Status"
		code = int(status.Code)
		body = io.NopCloser(bytes.NewReader(encode(status)))
	} else if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: code, Header: header, Body: body, Request: httpRequest}, nil
}

// serve records a request, lets the test intercept it, and returns the body of the response.
func (s *Server) serve(httpRequest *http.Request) (io.ReadCloser, error) {
	request, apiVersion := parseRequest(httpRequest)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	intercept := s.intercept
	s.mu.Unlock()

	var interceptErr error
	if intercept != nil {
		interceptErr = intercept(request)
	}
	// The client may have given up while the intercepting function slept.
	if err := httpRequest.Context().Err(); err != nil {
		return nil, err
	}
	if interceptErr != nil {
		return nil, interceptErr
	}

	if request.Verb == "watch" {
		return s.watch(httpRequest, request.Resource), nil
	}
	text, err := s.answer(httpRequest, request, apiVersion)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(text)), nil
}

// parseRequest reads a path of the form /api/VERSION or /apis/GROUP/VERSION, followed
// by [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parseRequest(httpRequest *http.Request) (request Request, apiVersion string) {
	steps := strings.Split(strings.Trim(httpRequest.URL.Path, "/"), "/")
	prefixLength := min(2, len(steps))
	if steps[0] == "apis" {
		prefixLength = min(3, len(steps))
	}
	apiVersion = strings.Join(steps[1:prefixLength], "/")
	steps = steps[prefixLength:]
	if len(steps) > 2 && steps[0] == "namespaces" {
		request.Namespace = steps[1]
		steps = steps[2:]
	}
	// The parts that the path lacks are empty.
	steps = append(steps, "", "", "")
	request.Resource = steps[0]
	request.Name = steps[1]
	request.Subresource = steps[2]

	request.Verb = verbOf(httpRequest, request.Name)
	if request.Resource == "" && strings.HasPrefix(httpRequest.URL.Path, "/api") {
		request.Verb = "discover"
		request.Name = apiVersion
	}
	if httpRequest.Body != nil {
		body, _ := io.ReadAll(httpRequest.Body)
		request.Body = string(body)
	}
	return request, apiVersion
}

func verbOf(httpRequest *http.Request, objectName string) string {
	switch {
	case httpRequest.Header.Get("Content-Type") == string(types.ApplyPatchType):
		return "apply"
	case httpRequest.Method == http.MethodDelete:
		return "delete"
	case httpRequest.Method == http.MethodPatch:
		return "patch"
	case httpRequest.Method == http.MethodPost:
		return "create"
	case httpRequest.Method == http.MethodPut:
		return "update"
	case httpRequest.URL.Query().Has("watch"):
		return "watch"
	case strings.HasPrefix(httpRequest.URL.Query().Get("fieldSelector"), "metadata.name="):
		return "find"
	case objectName == "":
		return "list"
	default:
		return "get"
	}
}

// answer serves any verb but watch. It locks the server for the methods that it calls.
func (s *Server) answer(httpRequest *http.Request, request Request, apiVersion string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch request.Verb {
	case "discover":
		return s.discover(strings.Trim(httpRequest.URL.Path, "/")), nil
	case "list", "find":
		return s.list(request, apiVersion, httpRequest.URL.Query())
	case "create":
		return s.dryRun(request)
	}

	key := objectKey{resource: request.Resource, namespace: request.Namespace, name: request.Name}
	if request.Verb == "apply" {
		return s.apply(key, request)
	}
	if s.objects[key] == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: key.resource}, key.name)
	}
	if request.Verb == "update" {
		return s.update(key, request)
	}
	if request.Verb == "delete" {
		defer s.deleteLocked(key)
	}
	if request.Verb == "patch" {
		if err := s.patch(key, request, types.PatchType(httpRequest.Header.Get("Content-Type"))); err != nil {
			return nil, err
		}
	}
	return s.objects[key].MarshalJSON()
}

// list takes a field selector of one field, or none. It gives a page if there is a limit.
func (s *Server) list(request Request, apiVersion string, query url.Values) ([]byte, error) {
	selector := query.Get("fieldSelector")
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(apiVersion)
	list.SetKind("List")
	if kind, ok := listKinds[request.Resource]; ok {
		list.SetKind(kind)
	}
	list.SetResourceVersion(strconv.Itoa(len(s.events)))
	field, wanted, _ := strings.Cut(selector, "=")
	for key, object := range s.objects {
		inScope := key.resource == request.Resource && (request.Namespace == "" || key.namespace == request.Namespace)
		inGroup := object.GroupVersionKind().Group == list.GroupVersionKind().Group
		value, _, _ := unstructured.NestedString(object.Object, strings.Split(field, ".")...)
		if inScope && inGroup && (selector == "" || value == wanted) {
			list.Items = append(list.Items, *object)
		}
	}
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetNamespace(), b.GetNamespace()))
	})

	// The token is the number of items that earlier pages have had.
	start, _ := strconv.Atoi(query.Get("continue"))
	list.Items = list.Items[min(start, len(list.Items)):]
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < len(list.Items) {
		list.Items = list.Items[:limit]
		list.SetContinue(strconv.Itoa(start + limit))
	}
	return list.MarshalJSON()
}

// dryRun answers every create, and stores nothing.
func (s *Server) dryRun(request Request) ([]byte, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(request.Body)); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if s.mutate != nil {
		s.mutate(object)
	}
	return object.MarshalJSON()
}

// apply stores the whole object, as if no other client had set any of it.
func (s *Server) apply(key objectKey, request Request) ([]byte, error) {
	text, err := s.dryRun(request)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	s.storeLocked(key, object)
	return object.MarshalJSON()
}

// patch treats a resource version or a UID in the patch as a precondition, as the API server does.
func (s *Server) patch(key objectKey, request Request, kind types.PatchType) error {
	old := s.objects[key]
	patched, err := applyPatch(old, kind, []byte(request.Body))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if patched.GetResourceVersion() != old.GetResourceVersion() || patched.GetUID() != old.GetUID() {
		return apierrors.NewConflict(schema.GroupResource{Resource: key.resource}, key.name, errors.New("the object has been modified"))
	}
	// A patch of the status cannot change the spec, and any other cannot change the status.
	unchanged := "status"
	if request.Subresource == "status" {
		unchanged = "spec"
	}
	patched.Object[unchanged] = old.Object[unchanged]
	if s.mutate != nil {
		s.mutate(patched)
	}
	s.storeLocked(key, patched)
	return nil
}

// applyPatch takes a JSON patch or a merge patch of anything, or a strategic merge patch of a pod.
func applyPatch(old *unstructured.Unstructured, kind types.PatchType, patch []byte) (*unstructured.Unstructured, error) {
	var text []byte
	var err error
	switch kind {
	case types.StrategicMergePatchType:
		text, err = strategicpatch.StrategicMergePatch(encode(old.Object), patch, corev1.Pod{})
	case types.JSONPatchType:
		text, err = applyJSONPatch(encode(old.Object), patch)
	default:
		text, err = jsonpatch.MergePatch(encode(old.Object), patch)
	}
	if err != nil {
		return nil, err
	}
	patched := &unstructured.Unstructured{}
	if err := patched.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	return patched, nil
}

func applyJSONPatch(document, patch []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(document)
}
