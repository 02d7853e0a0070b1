package apitest

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// watch returns a stream of the resource's events after the request's resource version.
func (s *Server) watch(httpRequest *http.Request, resource string) io.ReadCloser {
	query := httpRequest.URL.Query()
	resourceVersion, _ := strconv.Atoi(query.Get("resourceVersion"))
	timeoutSeconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
	ctx := httpRequest.Context()

	reader, writer := io.Pipe()
	// Closing the pipe ends a write that the client will never read.
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		err := s.streamEvents(ctx, writer, resource, resourceVersion, time.Duration(timeoutSeconds)*time.Second)
		writer.CloseWithError(err)
	}()
	return reader
}

// streamEvents writes the resource's events that follow the first sent ones. It returns nil
// after the timeout, or an error once ctx has ended. While the resource is silenced, it
// neither writes nor times out.
func (s *Server) streamEvents(ctx context.Context, out io.Writer, resource string, sent int, timeout time.Duration) error {
	deadline := time.After(timeout)
	timedOut := false
	for {
		s.mu.Lock()
		silent := slices.Contains(s.silent, resource)
		pending := s.events[sent:]
		changed := s.changed
		s.mu.Unlock()

		if !silent {
			for _, event := range pending {
				if event.resource == resource {
					// A write fails only once the client has gone.
					_, _ = out.Write(encode(event))
				}
			}
			sent += len(pending)
			if timedOut {
				return nil
			}
		}
		select {
		case <-changed:
		case <-deadline:
			timedOut = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
