package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"

	"nodeinfo.dev/nodeinfo/controller/internal/admission"
	"nodeinfo.dev/nodeinfo/controller/internal/certs"
	"nodeinfo.dev/nodeinfo/controller/internal/offered"
	"nodeinfo.dev/nodeinfo/controller/internal/reconcile"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

// drainTime is how long a stopping replica goes on answering, while the API server learns that it is gone.
const drainTime = 5 * time.Second

// run is the life of one replica. It returns after stopping has ended, which a signal
// causes, or after one of its servers or the election has failed.
//
// A replica that is told to stop gives up leadership and reports itself unready at once.
// Its caches and its servers run on for drainTime, under a context of their own.
func run(stopping context.Context, opts options) error {
	config, err := loadConfig(opts.kubeconfig)
	if err != nil {
		return err
	}
	clients, err := state.NewClients(config)
	if err != nil {
		return err
	}
	// Each of the next three clients has this rate limit to itself, so a flood of Events slows nothing else.
	config.QPS = 5
	config.Burst = 50
	events := corev1client.NewForConfigOrDie(config)
	leases := coordinationclient.NewForConfigOrDie(config)
	registration := registrationclient.NewForConfigOrDie(config)

	serving, stopServing := context.WithCancel(context.WithoutCancel(stopping))
	defer stopServing()

	registry := prometheus.NewRegistry()
	var cluster *state.State
	opts.certs.PinsAreSigned = func() bool { return cluster.PinsAreSigned() }
	opts.certs.EnvIsProjected = func() (isProjected, isKnown bool) { return cluster.EnvIsProjected() }
	keeper := certs.NewKeeper(clients.Core, registration.RESTClient(), opts.certs)
	opts.state.PinKey, opts.state.ProjectionsChanged = keeper.PinKey, keeper.Resync
	cluster = state.New(clients, opts.state)
	reconciler := reconcile.New(cluster, clients, startEventRecorder(serving, events),
		reconcile.Options{FingerprintKey: keeper.SharedKey, AddsEnv: keeper.AddsEnv}, registry)
	registerGauges(registry, cluster, keeper, opts.policySetLimit)
	handler := admission.NewHandler(cluster, admission.Options{
		Serves:         opts.state.Serves,
		IsSecret:       keeper.IsSecret,
		PolicySetLimit: opts.policySetLimit,
		Lister:         offered.New(cluster),
	}, registry)

	webhooks, err := webhookServer(opts, keeper, retireConnections(stopping, handler))
	if err != nil {
		return err
	}
	probes := probeServer(opts, registry, func() error { return checkReady(stopping, keeper, cluster) })

	slog.Info("Starting", "version", version, "namespace", opts.certs.Namespace, "freshness", opts.state.Freshness)
	go cluster.Run(serving)
	go keeper.Run(serving)
	// The context running ends with stopping, or when a member of the group fails.
	group, running := errgroup.WithContext(stopping)
	group.Go(func() error { return serve(serving, webhooks) })
	group.Go(func() error { return serve(serving, probes) })
	group.Go(func() error { return lead(running, leases, opts.certs.Namespace, cluster, reconciler.Run) })

	<-running.Done()
	if stopping.Err() != nil {
		slog.Info("Stopping")
		time.Sleep(drainTime)
	}
	stopServing()
	return group.Wait()
}

// checkReady returns nil if the API server should send this replica reviews: it is not
// stopping, it has a certificate that the API server trusts, its watches are healthy, and it has seen the rules settle.
func checkReady(stopping context.Context, keeper *certs.Keeper, cluster *state.State) error {
	_, certificateErr := keeper.Certificate()
	return errors.Join(stopping.Err(), certificateErr, cluster.CheckWatches())
}

// startEventRecorder returns a recorder whose Events are sent to the API server until ctx ends.
func startEventRecorder(ctx context.Context, client corev1client.EventsGetter) record.EventRecorder {
	broadcaster := record.NewBroadcaster(
		record.WithContext(ctx),
		record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: 256}),
	)
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events(corev1.NamespaceAll)})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "nodeinfo"})
}

// loadConfig reads a kubeconfig file or, if none is named, the pod's service account.
func loadConfig(kubeconfig string) (*rest.Config, error) {
	var config *rest.Config
	var err error
	if kubeconfig == "" {
		config, err = rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("%w: outside a cluster, give --kubeconfig", err)
		}
	} else {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			return nil, err
		}
	}
	config.UserAgent = "nodeinfo-controller/" + version
	return config, nil
}
