package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/charttest"
)

type keys = map[string]string

const rackKey = "value.nodeinfo.dev/rack"

var (
	// lookAlikes are other people's keys.
	lookAlikes = []string{
		"my-nodeinfo.dev/x", "nodeinfo-dev/x", "mynodeinfo.dev/ready", "value.mynodeinfo.dev/rack", "value.nodeinfo.dev.example/a",
		"value.nodeinfo-dev/rack", "nodeinfo.dev", "value.nodeinfo.dev", "example.com/nodeinfo.dev", "nodeinfo",
	}
	// mentions are values of annotations that only contain the text of nodeinfo's keys.
	mentions = []string{
		"",
		rackKey,
		`{"` + rackKey + `":"x", "` + engine.KeyReady + `": "true"}`,
		"a, " + rackKey + ": x",
		`\", \"` + engine.KeyReady + `\":\"`,
		"x nodeinfo.dev/",
	}
	// forgeries has a controller-owned key of each form and of each source. The last
	// has the Kelvin sign, which is valid in an annotation's key.
	forgeries = append(keysOfEverySource(),
		engine.KeyReady, engine.KeyMissing, engine.KeyChangedAt, engine.KeyPinBasis, engine.KeyPinDiffers, engine.All.AnnotationKey(),
		"example.com.label.nodeinfo.dev/a", "value.nodeinfo.dev/rac\u212A")
	// requests are annotations that change what admission does with a pod. Some are malformed.
	requests = []keys{
		{engine.EnvPrefix + "RACK": "value/rack"},
		{engine.FilePrefix + "rack": "value/rack"},
		{engine.KeyLabels: "value/rack"},
		{engine.KeyOptional: "value/rack"},
		{engine.KeyPinned: "value/rack"},
		{engine.KeyNodeAffinity: "true"},
		{engine.KeyMountPath: "/m"},
		{engine.KeyGate: "false"},
		{engine.KeyGate: "maybe"},
		{engine.KeyContainers: "c0"},
		{engine.KeyContainers: " c0 ,,i0"},
		{engine.KeyContainers: "c0,sidecar"},
		{engine.KeyContainers: "cO"},
		{engine.EnvPrefix + "BAD": "lable/x"},
		{"nodeinfo.dev/typo": ""},
		{"revalue.nodeinfo.dev/a": ""},
		{corev1.MirrorPodAnnotationKey: ""},
	}
)

// keysOfEverySource returns a controller-owned key for each attribute source.
func keysOfEverySource() (all []string) {
	for _, source := range must(charttest.Sources()) {
		all = append(all, source+".nodeinfo.dev/a")
	}
	return all
}

// manyKeys returns keys that are as short as can be.
func manyKeys(count int) keys {
	all := keys{}
	for i := range count {
		all[strconv.FormatInt(int64(i), 36)] = ""
	}
	return all
}

// podDraw draws one pod. Unless it is related, the pod has nothing of nodeinfo's.
type podDraw struct {
	*rapid.T
	related bool
}

// length draws the length of a list. It is mostly small, and sometimes at or just past
// the limit up to which the chart searches that list.
func (d podDraw) length(limit int) int {
	return rapid.SampledFrom([]int{0, 1, 0, 1, 0, 1, 2, 1, 2, limit, limit + 1}).Draw(d.T, "length")
}

// sometimes is true for about one draw in four.
func (d podDraw) sometimes(what string) bool { return rapid.IntRange(0, 3).Draw(d.T, what) == 3 }

// selector draws a Downward API reference. Only a related pod's can be to a key of nodeinfo's.
func (d podDraw) selector() *corev1.ObjectFieldSelector {
	choices := lookAlikes
	if d.related && rapid.Bool().Draw(d.T, "refers") {
		choices = []string{rackKey, rackKey, engine.KeyMissing, "valeu.nodeinfo.dev/rack"}
	}
	field := rapid.SampledFrom([]string{"annotations", "annotations", "annotations", "labels"}).Draw(d.T, "field")
	key := rapid.SampledFrom(choices).Draw(d.T, "key")
	return &corev1.ObjectFieldSelector{FieldPath: fmt.Sprintf("metadata.%s['%s']", field, key)}
}

// files draws a list in which only the last file has a reference. An empty list may be nil.
func (d podDraw) files(limit int) []corev1.DownwardAPIVolumeFile {
	files := rapid.SampledFrom([][]corev1.DownwardAPIVolumeFile{nil, {}}).Draw(d.T, "empty")
	for i := range d.length(limit) {
		files = append(files, corev1.DownwardAPIVolumeFile{
			Path:             fmt.Sprint("f", i),
			ResourceFieldRef: &corev1.ResourceFieldSelector{},
		})
	}
	if last := len(files) - 1; last >= 0 {
		files[last] = corev1.DownwardAPIVolumeFile{Path: "last", FieldRef: d.selector()}
	}
	return files
}

func (d podDraw) volumes() []corev1.Volume {
	var volumes []corev1.Volume
	for i := range d.length(64) {
		volumes = append(volumes, corev1.Volume{Name: fmt.Sprint("v", i)})
	}
	if len(volumes) == 0 {
		return nil
	}
	last := &volumes[len(volumes)-1]
	last.Name = "last"
	if rapid.Bool().Draw(d.T, "plain") {
		last.DownwardAPI = &corev1.DownwardAPIVolumeSource{Items: d.files(32)}
		return volumes
	}
	noSources := rapid.SampledFrom([][]corev1.VolumeProjection{nil, {}}).Draw(d.T, "empty")
	last.Projected = &corev1.ProjectedVolumeSource{Sources: noSources}
	sources := make([]corev1.VolumeProjection, d.length(8))
	if len(sources) > 0 {
		sources[len(sources)-1].DownwardAPI = &corev1.DownwardAPIProjection{Items: d.files(8)}
		last.Projected.Sources = sources
	}
	return volumes
}

func (d podDraw) containers(prefix string, count int) []corev1.Container {
	var containers []corev1.Container
	for i := range count {
		containers = append(containers, corev1.Container{Name: fmt.Sprint(prefix, i)})
	}
	if count == 0 {
		return nil
	}
	last := &containers[count-1]
	for i := range d.length(256) {
		last.Env = append(last.Env, corev1.EnvVar{Name: fmt.Sprint("V", i)})
	}
	if len(last.Env) > 0 && rapid.Bool().Draw(d.T, "reference") {
		last.Env[len(last.Env)-1].ValueFrom = &corev1.EnvVarSource{FieldRef: d.selector()}
	}
	if rapid.Bool().Draw(d.T, "mounts") {
		last.VolumeMounts = []corev1.VolumeMount{{Name: "last", MountPath: "/last"}}
	}
	return containers
}

// otherKeys draws annotations or labels that are not nodeinfo's.
func (d podDraw) otherKeys(texts []string) keys {
	all := manyKeys(rapid.SampledFrom([]int{0, 0, 254, 256, 300}).Draw(d.T, "padding"))
	maps.Copy(all, rapid.MapOfN(rapid.SampledFrom(lookAlikes), rapid.SampledFrom(texts), 0, 3).Draw(d.T, "look-alikes"))
	return all
}

// drawPod draws a pod that may use nodeinfo if related is true, and otherwise does not.
func drawPod(t *rapid.T, related bool) *corev1.Pod {
	d := podDraw{T: t, related: related}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   "team",
			Name:        "a",
			Annotations: d.otherKeys(mentions),
			Labels:      d.otherKeys([]string{"", "value.nodeinfo.dev"}),
		},
		Spec: corev1.PodSpec{
			Containers:     d.containers("c", max(1, d.length(16))),
			InitContainers: d.containers("i", d.length(16)),
			Volumes:        d.volumes(),
		},
	}
	if d.sometimes("elsewhere") {
		pod.Namespace = rapid.SampledFrom(namespaces).Draw(t, "namespace")
	}
	if d.sometimes("placed") {
		pod.Spec.NodeName = "n"
	}
	if d.sometimes("owned") {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "set", Controller: new(true)}}
	}
	if related {
		pod = d.relate(pod)
	}
	return d.roundTrip(pod)
}

// relate gives the pod some of nodeinfo's annotations. It may also wire the pod, and may
// add a key that is forged or in the wrong place.
func (d podDraw) relate(pod *corev1.Pod) *corev1.Pod {
	for _, request := range rapid.SliceOfN(rapid.SampledFrom(requests), 0, 2).Draw(d.T, "requests") {
		maps.Copy(pod.Annotations, request)
	}
	if d.sometimes("wired") {
		pod = engine.Wire(pod).Pod
		maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return engine.IsShorthand(key) })
	}
	switch rapid.IntRange(0, 9).Draw(d.T, "stray") {
	case 7:
		pod.Annotations[rapid.SampledFrom(forgeries).Draw(d.T, "key")] = "forged"
	case 8:
		pod.Labels[rapid.SampledFrom(forgeries).Draw(d.T, "key")] = "forged"
	case 9:
		pod.Labels[rapid.SampledFrom([]string{engine.EnvPrefix + "A", engine.KeyGate}).Draw(d.T, "key")] = "misplaced"
	}
	return pod
}

// roundTrip sends the pod as a client might. Protobuf turns an empty list into a missing one, and JSON keeps null.
func (d podDraw) roundTrip(pod *corev1.Pod) *corev1.Pod {
	received := &corev1.Pod{}
	if rapid.Bool().Draw(d.T, "protobuf") {
		check(received.Unmarshal(must(pod.Marshal())))
	} else {
		check(json.Unmarshal(must(json.Marshal(pod)), received))
	}
	return received
}
