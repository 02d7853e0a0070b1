package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAStoppingReplicaAnswersAndAsksTheClientToReconnect(t *testing.T) {
	stopping, stop := context.WithCancel(t.Context())
	defer stop()
	// The answer is the client's address, whose port tells one connection from another.
	server := httptest.NewServer(retireConnections(stopping, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must(io.WriteString(w, r.RemoteAddr))
	})))
	defer server.Close()
	connectionOfNextRequest := func() string {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil))
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}

	first := connectionOfNextRequest()
	if got := connectionOfNextRequest(); got != first {
		t.Errorf("a running replica closed the connection %s, and the client opened %s", first, got)
	}
	stop()
	if got := connectionOfNextRequest(); got != first {
		t.Errorf("a stopping replica closed the connection %s before it had answered, and the client opened %s", first, got)
	}
	if connectionOfNextRequest() == first {
		t.Error("the client kept its connection to a stopping replica")
	}
}
