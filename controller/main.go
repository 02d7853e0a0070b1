// Command controller delivers node attributes to the pods that ask for them.
// Every replica answers admission reviews, and the leader keeps bound pods current.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
)

// version is set by the build.
var version = "dev"

type options struct {
	certs                          certs.Options
	state                          state.Options
	policySetLimit                 setlimit.Limit
	kubeconfig, clientCA           string
	webhookAddress, metricsAddress string
	logLevel                       slog.Level
	printVersion                   bool
}

func main() {
	o, err := parseOptions(os.Args[1:])
	if o.printVersion {
		fmt.Println(version)
		return
	}

	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: o.logLevel}))
	slog.SetDefault(logger)
	klog.SetSlogLogger(logger)
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err == nil {
		err = run(ctx, o)
	}
	stop()
	if err != nil {
		slog.Error("Exiting", "err", err)
		os.Exit(1)
	}
}

// tuneCollector sets what GOGC and GOMEMLIMIT leave unset.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40) // most of the heap is long-lived mirrors, which the default would double
	}
	// Near the container's limit, which the chart passes in bytes, collecting more often beats being killed.
	limit, err := strconv.ParseInt(os.Getenv("MEMORY_LIMIT"), 10, 64)
	if err == nil && limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit / 10 * 9)
	}
}

// parseOptions exits on a flag that it cannot read, and returns an error for values that make no sense.
func parseOptions(args []string) (options, error) {
	o := options{state: state.Options{Freshness: state.Live}, policySetLimit: setlimit.Default}
	flags := flag.NewFlagSet("controller", flag.ExitOnError)
	flags.StringVar(&o.certs.Namespace, "namespace", "nodeinfo-system", "the controller's own namespace, which it does not serve")
	flags.Func("exclude-namespace", "the `name` of another namespace not to serve (repeatable)", func(name string) error {
		o.state.Unserved = append(o.state.Unserved, name)
		return nil
	})
	flags.Var(&o.state.Freshness, "freshness", "how recent a bind's inputs are: `live` or watched")
	flags.Var(&o.policySetLimit, setlimit.Flag, "the largest `size` of all policies together")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig file, to run outside the cluster")
	flags.StringVar(&o.webhookAddress, "webhook-address", ":9443", "where to serve admission")
	flags.StringVar(&o.metricsAddress, "metrics-address", ":9480", "where to serve /metrics, /healthz and /readyz")
	flags.DurationVar(&o.certs.Lifetime, "certificate-lifetime", 365*24*time.Hour, "how long each self-made certificate and secret path lasts")
	flags.StringVar(&o.certs.Dir, "certificate-dir", "", "a folder with tls.crt, tls.key and ca.crt, to serve in place of a self-made certificate")
	flags.StringVar(&o.clientCA, "client-ca", "", "a PEM file of CAs: each webhook caller must then have a certificate from one")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "debug, info, warn or error")
	flags.BoolVar(&o.printVersion, "version", false, "print the version and exit")
	_ = flags.Parse(args) // it exits on an error
	o.state.Unserved = append(o.state.Unserved, o.certs.Namespace)

	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: see --help", flags.Arg(0))
	case o.certs.Lifetime < time.Minute:
		return o, errors.New("--certificate-lifetime must be at least 1m, to leave time for a rotation")
	}
	return o, nil
}
