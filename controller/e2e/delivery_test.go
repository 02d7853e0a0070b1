//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// awkwardValues are texts that could be mangled on the way to a container, by env var.
var awkwardValues = keys{
	"ZERO": "0", "EMPTY": "", "QUOTES": `"it's" \ "quoted"`, "LINES": "\none\r\n\ttwo \n\n", "UNICODE": "zoné-東京-🛰\u2028",
	"SHELL_CODE": "$(ZERO) `id`; $HOME", "MARKUP": "<a>&\x1b[2J", "BOOLEAN": "no",
}

type previewedRunning struct {
	Env, Files keys
	Earlier    []string
}

// preview is the part of the JSON of "kubectl nodeinfo preview" that the tests read.
type preview struct {
	Results []struct {
		Template    string   `json:"template"`
		Nodes       []string `json:"nodes"`
		Attributes  keys     `json:"attributes"`
		Labels      keys     `json:"labels"`
		Annotations keys     `json:"annotations"`
		Containers  []struct {
			Name    string            `json:"name"`
			Starts  bool              `json:"starts"`
			Env     keys              `json:"env"`
			Files   keys              `json:"files"`
			Running *previewedRunning `json:"running"`
		} `json:"containers"`
	} `json:"results"`
}

func TestFirstReadEqualsPreview(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"shorthand", "hand-written", "wired"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			team := newTeam(t)
			asks, values := offerAwkwardValues(team)
			folder := "/etc/nodeinfo/"
			pod := team.pod("", nil)
			if style == "hand-written" {
				folder = "/info/"
				askByHand(pod, asks)
			} else {
				askInShorthand(pod, asks)
			}
			pod.Annotations[engine.KeyOptional] = string(asks["HIDDEN"])
			want := reading{Env: values, Files: keys{}}
			for name, value := range values {
				want.Files[folder+name] = value
			}

			previews := map[string]preview{}
			for name, text := range workloads(t, pod) {
				if style == "wired" {
					text = plugin(t, 0, text, "wire", "-f", "-").Stdout
				}
				out := plugin(t, 0, text, "preview", "-f", "-", "-n", team.name, "--node", cluster.Node, "-o", "json")
				previews[name] = parse[preview](t, out.Stdout)
				kubectl(t, text, "create", "-f", "-", "--as", "tenant")
			}
			for name, p := range previews {
				pod := team.awaitPodOf(name)
				equal(t, 1, len(p.Results))
				equal(t, len(pod.Spec.InitContainers)+len(pod.Spec.Containers), len(p.Results[0].Containers))
				for _, container := range p.Results[0].Containers {
					got := team.firstRead(pod.Name, container.Name)
					equal(t, true, container.Starts)
					equal(t, reading{container.Env, container.Files}, got)
					equal(t, want, got)
				}
				equal(t, "", team.get(pod.Name).Annotations[engine.KeyChangedAt]) // so it came with the node
			}
		})
	}
}

// offerAwkwardValues returns, by env var, what to ask for and what that should give.
func offerAwkwardValues(team *teamFixture) (asks map[string]engine.Attribute, values keys) {
	asks = map[string]engine.Attribute{"ALL": engine.All, "IP": "address/InternalIP", "HIDDEN": "info/bootID", "LIST": "value/list"}
	values = keys{"IP": cluster.NodeIP, "HIDDEN": "", "LIST": `[1,2]`}
	annotations := keys{}
	all := keys{"address/InternalIP": cluster.NodeIP, "value/list": `[1,2]`}
	for name, value := range awkwardValues {
		key := team.name + ".example/" + name
		annotations[key] = value
		all["annotation/"+key] = value
		asks[name] = engine.Attribute("annotation/" + key)
		values[name] = value
	}
	var object strings.Builder
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	check(team.t, encoder.Encode(all))
	values["ALL"] = strings.TrimSpace(object.String())

	must(kube.Patch("/api/v1/nodes/"+cluster.Node, metadataPatch("annotations", annotations)))(team.t)
	team.apply(engine.PolicySpec{
		Match: team.policy().Match,
		Allow: []engine.Rule{{
			Name:       "ours",
			Expression: fmt.Sprintf("attr.key.startsWith('%s.example/') || attr.name == 'address/InternalIP'", team.name),
		}},
		Values: []engine.Rule{{Name: "list", Expression: "[1, 2]"}},
	})
	return asks, values
}

func askInShorthand(pod *corev1.Pod, asks map[string]engine.Attribute) {
	pod.Annotations = keys{}
	for name, a := range asks {
		pod.Annotations[engine.EnvPrefix+name] = string(a)
		pod.Annotations[engine.FilePrefix+name] = string(a)
	}
}

func askByHand(pod *corev1.Pod, asks map[string]engine.Attribute) {
	main := &pod.Spec.Containers[0]
	files := &corev1.DownwardAPIProjection{}
	for _, name := range slices.Sorted(maps.Keys(asks)) {
		main.Env = append(main.Env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: cluster.Reference(asks[name])}})
		files.Items = append(files.Items, corev1.DownwardAPIVolumeFile{Path: name, FieldRef: cluster.Reference(asks[name])})
	}
	main.VolumeMounts = []corev1.VolumeMount{{Name: "info", MountPath: "/info"}}
	pod.Annotations = keys{}
	pod.Spec.Volumes = []corev1.Volume{{Name: "info", VolumeSource: corev1.VolumeSource{
		Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{DownwardAPI: files}}},
	}}}
}

// workloads returns manifests that each make one pod like the given one, labelled app=NAME.
func workloads(t *testing.T, pod *corev1.Pod) keys {
	named := func(name string) *corev1.Pod {
		p := pod.DeepCopy()
		p.Name = name
		p.Labels = keys{"app": name}
		return p
	}
	preBound := named("pre-bound")
	daemon := named("daemon")
	preBound.Spec.NodeName = cluster.Node
	return keys{
		"scheduled": manifest(t, named("scheduled")),
		"pre-bound": manifest(t, preBound),
		"job":       manifest(t, jobOf(named("job"))),
		"daemon": manifest(t, appsv1.DaemonSet{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "daemon"},
			Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: daemon.Labels}, Template: templateOf(daemon)},
		}),
	}
}

func templateOf(pod *corev1.Pod) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
}

// jobOf gives the pod an init container and a sidecar, and one attempt.
func jobOf(pod *corev1.Pod) *batchv1.Job {
	template := templateOf(pod.DeepCopy())
	main := &template.Spec.Containers[0]
	sidecar := main.DeepCopy()
	main.Command = []string{"sh", "-c", reportScript}
	first := main.DeepCopy()
	first.Name = "init"
	sidecar.Name = "sidecar"
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	// The sidecar is killed when the Job ends, so the Job waits until it has reported.
	sidecar.Command = []string{"sh", "-c", reportScript + "exec sleep 86400"}
	sidecar.StartupProbe = &corev1.Probe{
		PeriodSeconds:    1,
		TimeoutSeconds:   30,
		FailureThreshold: 60,
		ProbeHandler:     corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"grep", "-q", "sleep", "/proc/1/comm"}}},
	}
	template.Spec.InitContainers = []corev1.Container{*first, *sidecar}
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec:       batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: template},
	}
}

// awaitPodOf waits until exactly one pod is labelled with the app, and returns it.
func (team *teamFixture) awaitPodOf(app string) (pod corev1.Pod) {
	team.t.Helper()
	eventually(team.t, func() error {
		pods, err := team.pods.List(team.t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
		if err != nil {
			return err
		}
		if len(pods.Items) != 1 {
			return fmt.Errorf("%s has %d pods", app, len(pods.Items))
		}
		pod = pods.Items[0]
		return nil
	})
	return pod
}

func TestOwnEnvAndCommandCanUseAValue(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	const code = "x; echo injected"
	team.apply(engine.PolicySpec{Match: team.policy().Match, Values: []engine.Rule{{Name: "rack", Expression: "'" + code + "'"}}})
	pod := team.asking("user", nil)
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "OPTIONS", Value: "--rack=$(RACK)"}}
	// The kubelet expands $(RACK) before the shell parses it, which is why recipes write "$RACK".
	pod.Spec.Containers[0].Command = []string{"sh", "-c", `echo "$OPTIONS"; echo "$RACK"; echo $(RACK); sleep 86400`}
	team.create(pod)
	eventually(t, func() error {
		log, _ := team.pods.GetLogs("user", &corev1.PodLogOptions{}).DoRaw(t.Context())
		return same("--rack="+code+"\n"+code+"\nx\ninjected\n", string(log))
	})
}
