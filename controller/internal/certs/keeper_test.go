package certs

import (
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

func TestTheLastWebhookIsAnsweredOnlyWhileTheMainConfigurationExists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := apitest.New()
		for _, object := range charttest.Render(t, "") {
			server.Put(apitest.Encode(object))
		}
		keeper := NewKeeper(corev1client.NewForConfigOrDie(server.Config()), registrationclient.NewForConfigOrDie(server.Config()).RESTClient(),
			Options{Namespace: charttest.Namespace, Lifetime: time.Hour})
		current, err := newCredential(keeper.host(), time.Now(), time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		server.Patch("secrets", charttest.Namespace, name, apitest.Encode(corev1.Secret{Data: ring{current: current}.data()}))

		for _, wantAnswered := range []bool{true, false} {
			if err := keeper.sync(t.Context()); err != nil {
				t.Fatal(err)
			}
			client := apitest.Get[registration.MutatingWebhookConfiguration](server, last.resource, "", last.name).Webhooks[0].ClientConfig
			if len(client.CABundle) == 0 || keeper.IsSecret(*client.Service.Path) != wantAnswered {
				t.Errorf("want answered to be %t for %+v", wantAnswered, client)
			}
			if wantAnswered {
				server.Delete(mutating.resource, "", mutating.name)
			}
		}
	})
}
