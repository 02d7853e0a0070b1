package certs

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
)

// installation is the chart's objects, with no replica running yet.
type installation struct {
	*apitest.Server
	t             *testing.T
	pinsAreSigned bool
}

func withInstallation(t *testing.T, test func(*installation)) {
	synctest.Test(t, func(t *testing.T) {
		in := &installation{Server: apitest.New(), t: t}
		for _, object := range charttest.Render(t, "") {
			in.Put(apitest.Encode(object))
		}
		test(in)
	})
}

func (in *installation) newReplica() *Keeper {
	options := Options{
		Namespace: charttest.Namespace, Lifetime: time.Hour,
		PinsAreSigned:  func() bool { return in.pinsAreSigned },
		EnvIsProjected: func() (isProjected, isKnown bool) { return false, true },
	}
	return NewKeeper(corev1client.NewForConfigOrDie(in.Config()), registrationclient.NewForConfigOrDie(in.Config()).RESTClient(), options)
}

// keyOf syncs a replica, and returns the key that it then has.
func (in *installation) keyOf(replica *Keeper) PinKey {
	in.t.Helper()
	if err := replica.sync(in.t.Context()); err != nil {
		in.t.Fatal(err)
	}
	return replica.PinKey()
}

func (in *installation) emptySecret() {
	in.Patch("secrets", charttest.Namespace, objectName, `{"data": null}`)
}

func TestThePinKeyOutlastsRotationAndAnEmptiedSecret(t *testing.T) {
	withInstallation(t, func(in *installation) {
		replica := in.newReplica()
		want, firstCredential := in.keyOf(replica), replica.keyring.Load().current.path
		if want.Secret == "" || !want.UpgradedAt.IsZero() {
			in.t.Fatalf("a first installation has the key %+v", want)
		}
		in.emptySecret()
		for range 6 {
			if got, ofNewReplica := in.keyOf(replica), in.keyOf(in.newReplica()); got != want || ofNewReplica != want {
				in.t.Errorf("the key went from %+v to %+v and %+v", want, got, ofNewReplica)
			}
			time.Sleep(time.Minute)
		}
		if replica.IsSecret(firstCredential) {
			in.t.Error("the credential has not rotated")
		}

		in.emptySecret()
		if got := in.keyOf(in.newReplica()); got.Secret == "" || got == want || !got.UpgradedAt.IsZero() {
			in.t.Errorf("with the key lost, the next is %+v", got)
		}
	})
}

func TestReplicasThatStartAtOnceUseOnePinKey(t *testing.T) {
	withInstallation(t, func(in *installation) {
		winner, loser := in.newReplica(), in.newReplica()
		in.Intercept(func(r apitest.Request) error {
			if r.Verb == "update" {
				in.Intercept(nil)
				in.keyOf(winner)
			}
			return nil
		})
		if err := loser.sync(in.t.Context()); !apierrors.IsConflict(err) || loser.PinKey() != (PinKey{}) {
			in.t.Errorf("the replica that lost the race got %v, and has the key %+v", err, loser.PinKey())
		}
		if got := in.keyOf(loser); got != winner.PinKey() {
			in.t.Errorf("the keys are %+v and %+v", got, winner.PinKey())
		}
	})
}

func TestUnsignedPinsAreAcceptedWhileTheReleaseRunsEvenAfterARollback(t *testing.T) {
	withInstallation(t, func(in *installation) {
		secret := in.keyOf(in.newReplica()).Secret
		in.pinsAreSigned = true
		released := apitest.Pod(charttest.Namespace, "released", "n", nil)
		released.Labels = map[string]string{"app.kubernetes.io/name": "nodeinfo", "app.kubernetes.io/version": "0.2.0"}
		released.Status.Phase = corev1.PodRunning
		released.DeletionTimestamp = &metav1.Time{Time: time.Now().Add(90 * time.Second)}
		in.Put(apitest.Encode(released))

		replica := in.newReplica()
		for _, upgradedAt := range []time.Time{notYet, notYet, time.Now().Add(2 * time.Minute).Truncate(time.Second), {}, {}} {
			if got := in.keyOf(replica); got.Secret != secret || !got.UpgradedAt.Equal(upgradedAt) {
				in.t.Errorf("at %s the key is %+v, and want the upgrade at %s", time.Now(), got, upgradedAt)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestUnsignedPinsAreAcceptedFromAnUpgradeUntilNoneIsLeft(t *testing.T) {
	withInstallation(t, func(in *installation) {
		in.keyOf(in.newReplica())
		in.Patch("secrets", charttest.Namespace, objectName, `{"data": {"`+pinSecretKey+`": null}}`) // as 0.2 leaves it
		upgradedAt := time.Now().Truncate(time.Second)
		first := in.keyOf(in.newReplica())
		time.Sleep(time.Minute)
		if got := in.keyOf(in.newReplica()); !got.UpgradedAt.Equal(upgradedAt) || got != first {
			in.t.Errorf("the key went from %+v to %+v", first, got)
		}

		for _, in.pinsAreSigned = range []bool{true, false} {
			if got := in.keyOf(in.newReplica()); got != (PinKey{Secret: first.Secret}) {
				in.t.Errorf("once the pins have been signed, the key is %+v", got)
			}
		}
	})
}
