package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/util/cert"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
)

// shutdownTimeout is how long a stopping server waits for the requests under way.
const shutdownTimeout = 3 * time.Second

func newServer(address string, handler http.Handler) *http.Server {
	return &http.Server{
		Addr:           address,
		Handler:        handler,
		MaxHeaderBytes: 16 << 10,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   10 * time.Second,
		// Longer than the API server's 90 s, so that it never sends on a connection that is being closed.
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
}

// webhookServer returns the HTTPS server that the API server calls.
func webhookServer(opts options, keeper *certs.Keeper, handler http.Handler) (*http.Server, error) {
	server := newServer(opts.webhookAddress, handler)
	// The API server speaks HTTP/1.1 to Services, and HTTP/2 lets one connection open requests without bound.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.TLSConfig = &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return keeper.Certificate() },
	}
	if opts.clientCA != "" {
		pool, err := cert.NewPool(opts.clientCA)
		if err != nil {
			return nil, fmt.Errorf("--client-ca: %w", err)
		}
		server.TLSConfig.ClientCAs = pool
		server.TLSConfig.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return server, nil
}

// retireConnections wraps handler. Once the replica is told to stop, which cancels stopping, each
// response asks the client to close its connection.
//
// The API server chooses a replica only when it opens a connection, so it goes on using one that has
// left the Service. If the replica closed that connection, a review being sent at the same moment would
// fail, and the API server does not send a review twice.
func retireConnections(stopping context.Context, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stopping.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
}

// probeServer returns the plain HTTP server for metrics and the kubelet's probes.
func probeServer(opts options, registry *prometheus.Registry, ready func() error) *http.Server {
	mux := http.NewServeMux()
	// A gzip writer takes far more memory than the few kilobytes that it would save.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return newServer(opts.metricsAddress, mux)
}

// serve runs a server until it fails or ctx ends. In the second case it first finishes the requests under way.
func serve(ctx context.Context, server *http.Server) error {
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ListenAndServeTLS("", "")
		} else {
			failed <- server.ListenAndServe()
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	err := server.Shutdown(closing)
	if errors.Is(err, context.DeadlineExceeded) {
		// The API server has given up on the requests that are left.
		return server.Close()
	}
	return err
}
