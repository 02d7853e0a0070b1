package certs

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
)

// withKeeper runs a test on a fake clock, in a cluster that has the chart and a certificate.
func withKeeper(t *testing.T, test func(*testing.T, *apitest.Server, *Keeper)) {
	synctest.Test(t, func(t *testing.T) {
		server := apitest.New()
		for _, object := range charttest.Render(t, "") {
			server.Put(apitest.Encode(object))
		}
		core := corev1client.NewForConfigOrDie(server.Config())
		admissionRegistration := registrationclient.NewForConfigOrDie(server.Config()).RESTClient()
		keeper := NewKeeper(core, admissionRegistration, Options{
			Namespace: charttest.Namespace, Lifetime: time.Hour,
			PinsAreSigned:  func() bool { return true },
			EnvIsProjected: func() (isProjected, isKnown bool) { return false, true },
		})
		current, err := newCredential(keeper.host(), time.Now(), time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		server.Patch("secrets", charttest.Namespace, objectName, apitest.Encode(corev1.Secret{Data: keyring{current: current}.data()}))
		test(t, server, keeper)
	})
}

func TestTheWebhookForEnvIsCalledOnlyWhileSomeProjectionHasEnv(t *testing.T) {
	withKeeper(t, func(t *testing.T, server *apitest.Server, keeper *Keeper) {
		for i, step := range []struct{ isProjected, isKnown, wantOn bool }{
			{false, true, false}, {true, true, true}, {false, false, true}, {false, true, false},
		} {
			keeper.options.EnvIsProjected = func() (isProjected, isKnown bool) { return step.isProjected, step.isKnown }
			// The second sync is the one that the watch would bring.
			if err := errors.Join(keeper.sync(t.Context()), keeper.sync(t.Context())); err != nil {
				t.Fatal(err)
			}
			hook := apitest.Get[registration.MutatingWebhookConfiguration](server, lastMutating.resource, "", lastMutating.name).Webhooks[1]
			if isOn := len(hook.Rules) > 0; hook.Name != envHook || isOn != step.wantOn || keeper.AddsEnv() != step.wantOn {
				t.Errorf("step %d: %s has the rules %v, and AddsEnv is %t", i, hook.Name, hook.Rules, keeper.AddsEnv())
			}
		}
	})
}

func TestTheLastWebhookIsAnsweredOnlyWhileTheMainConfigurationExists(t *testing.T) {
	withKeeper(t, func(t *testing.T, server *apitest.Server, keeper *Keeper) {
		for _, wantAnswered := range []bool{true, false} {
			if err := keeper.sync(t.Context()); err != nil {
				t.Fatal(err)
			}
			last := apitest.Get[registration.MutatingWebhookConfiguration](server, lastMutating.resource, "", lastMutating.name)
			client := last.Webhooks[0].ClientConfig
			if len(client.CABundle) == 0 || keeper.IsSecret(*client.Service.Path) != wantAnswered {
				t.Errorf("want answered to be %t for %+v", wantAnswered, client)
			}
			if wantAnswered {
				server.Delete(mainMutating.resource, "", mainMutating.name)
			}
		}
	})
}
