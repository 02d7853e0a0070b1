package apitest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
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

// listKinds holds the resources that are listed with typed clients, which need the list's kind.
var listKinds = map[string]string{"pods": "PodList", "nodes": "NodeList", "namespaces": "NamespaceList", "nodeinfopolicies": "NodeInfoPolicyList"}

func resourceOf(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// RoundTrip implements [http.RoundTripper].
func (s *Server) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	time.Sleep(latency)
	defer time.Sleep(latency)
	request, apiVersion := parse(httpRequest)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	intercept := s.intercept
	s.mu.Unlock()

	var err error
	if intercept != nil {
		err = intercept(request)
	}
	if ctxErr := httpRequest.Context().Err(); ctxErr != nil {
		return nil, ctxErr
	}
	var body io.ReadCloser
	switch {
	case err != nil:
	case request.Verb == "watch":
		body = s.watch(httpRequest, request.Resource)
	default:
		var text []byte
		text, err = s.answer(httpRequest, request, apiVersion)
		body = io.NopCloser(bytes.NewReader(text))
	}
	code := http.StatusOK
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := failure.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		code, body = int(status.Code), io.NopCloser(bytes.NewReader(encode(status)))
	} else if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, Request: httpRequest}, nil
}

// parse reads /api/VERSION or /apis/GROUP/VERSION, and then [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parse(httpRequest *http.Request) (request Request, apiVersion string) {
	steps := strings.Split(strings.Trim(httpRequest.URL.Path, "/"), "/")
	prefix := min(2, len(steps))
	if steps[0] == "apis" {
		prefix = 3
	}
	apiVersion, steps = strings.Join(steps[1:prefix], "/"), steps[prefix:]
	if len(steps) > 2 && steps[0] == "namespaces" {
		request.Namespace, steps = steps[1], steps[2:]
	}
	steps = append(steps, "", "", "")
	request.Resource, request.Name, request.Subresource = steps[0], steps[1], steps[2]
	if httpRequest.Body != nil {
		body, _ := io.ReadAll(httpRequest.Body)
		request.Body = string(body)
	}
	switch {
	case httpRequest.Method == http.MethodPatch:
		request.Verb = "patch"
	case httpRequest.Method == http.MethodPost:
		request.Verb = "create"
	case httpRequest.URL.Query().Has("watch"):
		request.Verb = "watch"
	case request.Name == "":
		request.Verb = "list"
	default:
		request.Verb = "get"
	}
	return request, apiVersion
}

func (s *Server) answer(httpRequest *http.Request, request Request, apiVersion string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{request.Resource, request.Namespace, request.Name}
	switch {
	case request.Verb == "list":
		return s.list(request, apiVersion, httpRequest.URL.Query().Get("fieldSelector"))
	case request.Verb == "create":
		return s.dryRun(request)
	case s.objects[key] == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: key.resource}, key.name)
	case request.Verb == "patch":
		if err := s.patch(key, request, types.PatchType(httpRequest.Header.Get("Content-Type"))); err != nil {
			return nil, err
		}
	}
	return s.objects[key].MarshalJSON()
}

// list takes a field selector of one top-level field, or none.
func (s *Server) list(request Request, apiVersion, selector string) ([]byte, error) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(apiVersion)
	list.SetKind(cmp.Or(listKinds[request.Resource], "List"))
	list.SetResourceVersion(strconv.Itoa(len(s.events)))
	field, wanted, _ := strings.Cut(selector, "=")
	for key, object := range s.objects {
		inScope := key.resource == request.Resource && (request.Namespace == "" || key.namespace == request.Namespace)
		if inScope && (selector == "" || object.Object[field] == wanted) {
			list.Items = append(list.Items, *object)
		}
	}
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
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
	s.store(key, patched)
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
		var operations jsonpatch.Patch
		operations, err = jsonpatch.DecodePatch(patch)
		if err == nil {
			text, err = operations.Apply(encode(old.Object))
		}
	default:
		text, err = jsonpatch.MergePatch(encode(old.Object), patch)
	}
	if err != nil {
		return nil, err
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(text)
}

// watch streams the events after the request's resource version, until its timeout.
func (s *Server) watch(httpRequest *http.Request, resource string) io.ReadCloser {
	sent, _ := strconv.Atoi(httpRequest.URL.Query().Get("resourceVersion"))
	seconds, _ := strconv.Atoi(httpRequest.URL.Query().Get("timeoutSeconds"))
	ctx := httpRequest.Context()
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		timeout, timedOut := time.After(time.Duration(seconds)*time.Second), false
		for {
			s.mu.Lock()
			silent, pending, changed := slices.Contains(s.silent, resource), s.events[sent:], s.changed
			s.mu.Unlock()
			if !silent {
				for _, e := range pending {
					if e.resource == resource {
						_, _ = writer.Write(encode(e)) // it fails only once the client has gone
					}
				}
				sent += len(pending)
			}
			if timedOut && !silent {
				writer.Close()
				return
			}
			select {
			case <-changed:
			case <-timeout:
				timedOut = true
			case <-ctx.Done():
				writer.CloseWithError(ctx.Err())
				return
			}
		}
	}()
	return reader
}
