package apitest

import (
	"net/http/httptest"
	"net/http/httputil"
	"testing"
)

// Listen serves on a loopback socket until the test ends. It is for a command that makes its own client.
func (s *Server) Listen(t testing.TB) (url string) {
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: s})
	t.Cleanup(server.Close)
	return server.URL
}
