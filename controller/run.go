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
	"nodeinfo.dev/nodeinfo/controller/internal/reconcile"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

// drainTime is how long a stopping replica goes on answering, while the API server learns that it is gone.
const drainTime = 5 * time.Second

// run serves until stopping ends.
func run(stopping context.Context, o options) error {
	config, err := loadConfig(o.kubeconfig)
	if err != nil {
		return err
	}
	clients, err := state.NewClients(config)
	if err != nil {
		return err
	}
	// Each of these has a rate limit of its own, so a flood of Events slows nothing else.
	config.QPS, config.Burst = 5, 50
	events, leases := corev1client.NewForConfigOrDie(config), coordinationclient.NewForConfigOrDie(config)
	keeper := certs.NewKeeper(clients.Core, registrationclient.NewForConfigOrDie(config).RESTClient(), o.certs)

	serving, stopServing := context.WithCancel(context.WithoutCancel(stopping))
	defer stopServing()
	broadcaster := record.NewBroadcaster(record.WithContext(serving), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: 256}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: events.Events("")})
	registry := prometheus.NewRegistry()
	cluster := state.New(clients, o.state)
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "nodeinfo"})
	reconciler := reconcile.New(cluster, clients, recorder, keeper.SharedKey, registry)
	registerGauges(registry, cluster, keeper, o.policySetLimit)

	handler := admission.NewHandler(cluster, admission.Options{Serves: o.state.Serves, IsSecret: keeper.IsSecret, PolicySetLimit: o.policySetLimit}, registry)
	webhooks, err := webhookServer(o, keeper, retireConnections(stopping, handler))
	if err != nil {
		return err
	}
	probes := probeServer(o, registry, func() error {
		_, err := keeper.Certificate()
		return errors.Join(stopping.Err(), err, cluster.CheckWatches())
	})

	slog.Info("Starting", "version", version, "namespace", o.certs.Namespace, "freshness", o.state.Freshness)
	go cluster.Run(serving)
	go keeper.Run(serving)
	group, failed := errgroup.WithContext(stopping)
	group.Go(func() error { return serve(serving, webhooks) })
	group.Go(func() error { return serve(serving, probes) })
	group.Go(func() error { return lead(failed, leases, o.certs.Namespace, cluster, reconciler.Run) })
	<-failed.Done()
	if stopping.Err() != nil {
		slog.Info("Stopping")
		time.Sleep(drainTime)
	}
	stopServing()
	return group.Wait()
}

func loadConfig(kubeconfig string) (config *rest.Config, err error) {
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	} else if config, err = rest.InClusterConfig(); err != nil {
		err = fmt.Errorf("%w: outside a cluster, give --kubeconfig", err)
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = "nodeinfo-controller/" + version
	return config, nil
}
