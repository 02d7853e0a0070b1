package workload

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// fileLag is how long before a pod's deletion a change must have come, to be sure that it reached the files.
const fileLag = time.Second

// Running is what a running container has from nodeinfo now. Its env vars, and its files under a subPath,
// were fixed when it started, and its other files when the pod's deletion began. A pod keeps no earlier
// text, so where that differs from the present one, or may differ, only the name can be given.
type Running struct {
	Since time.Time         `json:"since"`
	Env   map[string]string `json:"env"`
	Files map[string]string `json:"files"`
	// Earlier names the env vars and files whose text has changed since it was fixed.
	Earlier []string `json:"earlier,omitempty"`
	// Unknown names those whose text may have changed.
	Unknown []string `json:"unknown,omitempty"`

	stale []staleRead
}

// add records an env var or a file, given its present text and how that compares with what
// the container read. known is r.Env or r.Files.
func (r *Running) add(known map[string]string, name, text string, comparison history.Comparison) {
	switch comparison {
	case history.Same:
		known[name] = text
	case history.Different:
		r.Earlier = append(r.Earlier, name)
	default:
		r.Unknown = append(r.Unknown, name)
	}
}

// runningContainer works out what a container read when it started.
type runningContainer struct {
	workload *Workload
	spec     corev1.Container
	// started is zero if the pod's status does not tell.
	started time.Time
	// gated is true if the container mounts the gate.
	gated bool
}

// reading is what is known of the text that a container has from one annotation.
type reading struct {
	// comparison is how that text compares with the annotation's.
	comparison history.Comparison
	// keepsText is true if it may be a text that the annotation no longer has. Having none does not count.
	keepsText bool
}

// isStale leaves out a text that came just as it was read, since the gate mostly puts the two in order.
func (r reading) isStale() bool {
	return r.comparison != history.Same && (r.comparison != history.TooClose || r.keepsText)
}

// describe takes the key of the annotation that each of the container's env vars and files reads.
func (c runningContainer) describe(keys engine.Container) *Running {
	running := &Running{Since: c.started.UTC(), Env: map[string]string{}, Files: map[string]string{}}
	add := func(known map[string]string, name, key string, isFile bool, read reading) {
		running.add(known, name, c.workload.Pod.Annotations[key], read.comparison)
		// The key is empty where an ephemeral container reads what its pod never asked for.
		if read.isStale() && key != "" {
			running.stale = append(running.stale, staleRead{
				container: c.spec.Name, isFile: isFile, key: key, isCertain: read.comparison == history.Different, keepsText: read.keepsText,
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keys.Env)) {
		if key, isProjected := c.workload.markedKey(keys.Env[name]); isProjected {
			c.addProjected(running, running.Env, name, false, key)
		} else {
			add(running.Env, name, keys.Env[name], false, c.readAtStart(keys.Env[name]))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(keys.Files)) {
		if key, isProjected := c.workload.markedKey(keys.Files[file]); isProjected {
			c.addProjected(running, running.Files, file, true, key)
		} else {
			add(running.Files, file, keys.Files[file], true, c.readFile(file, keys.Files[file]))
		}
	}
	for _, read := range engine.IndirectReads(c.workload.Pod, &c.spec) {
		running.addIndirect(read.Name, c.staleIn(read))
	}
	return running
}

// readFile tells what a file has. The kubelet keeps it up to date, unless it is mounted through a subPath, or the pod is terminating.
func (c runningContainer) readFile(file, key string) reading {
	switch {
	case c.isUnderSubPath(file):
		return c.readAtStart(key)
	case c.workload.Terminating():
		return c.readAtDeletion(key)
	}
	return reading{comparison: history.Same}
}

// readAtStart tells what an annotation had when the container started.
func (c runningContainer) readAtStart(key string) reading {
	pod := c.workload.Pod
	attribute, _ := engine.AttributeOfKey(key)
	awaited := c.waitedFor(attribute)
	record := c.recordOf(key)
	switch {
	case awaited && !metav1.HasAnnotation(pod.ObjectMeta, key):
		// The container could not have started without the attribute, so it has been withdrawn since.
		return reading{comparison: history.Different, keepsText: true}
	case c.mayHaveLostUnrecorded(key):
		return reading{comparison: history.Unrecorded, keepsText: true}
	case c.started.IsZero() && pod.Annotations[engine.KeyChangedAt] != "":
		// Without a start time, a change may have come before the start or after it.
		return reading{comparison: history.TooClose, keepsText: record.MayHaveHadOtherText(attribute, c.started, record.End())}
	}
	return reading{
		comparison: record.Compare(attribute, c.started, awaited),
		keepsText:  record.MayHaveHadOtherText(attribute, c.started, c.started),
	}
}

// readAtDeletion tells what an annotation had when the kubelet last refreshed the files of a terminating pod.
func (c runningContainer) readAtDeletion(key string) reading {
	if c.mayHaveLostUnrecorded(key) {
		return reading{comparison: history.Unrecorded, keepsText: true}
	}
	pod := c.workload.Pod
	from, to := c.started, pod.DeletionTimestamp.Time
	// The timestamp is the end of the grace period. One that was cut to a second or less no longer tells when it began.
	if grace := ptr.Deref(pod.DeletionGracePeriodSeconds, 0); grace > 1 {
		to = time.Unix(to.Unix()-grace, 0)
		from = to.Add(-fileLag)
	}
	attribute, _ := engine.AttributeOfKey(key)
	record := c.recordOf(key)
	return reading{comparison: record.CompareDuring(attribute, from, to), keepsText: record.MayHaveHadOtherText(attribute, from, to)}
}

// recordOf returns the pod's record of changes. That covers only attributes, so for any other key it has only the last time.
func (c runningContainer) recordOf(key string) history.History {
	pod := c.workload.Pod
	changedAt := pod.Annotations[engine.KeyChangedAt]
	if _, isAttribute := engine.AttributeOfKey(key); !isAttribute {
		return history.Parse("", changedAt)
	}
	return history.Parse(history.Message(pod), changedAt)
}

// mayHaveLostUnrecorded reports whether an absent attribute may have been taken off the pod with no record.
// A gated container ran only once the pod was ready, so that shows in a required attribute, or in a pod with no answer left.
func (c runningContainer) mayHaveLostUnrecorded(key string) bool {
	pod := c.workload.Pod
	attribute, isAttribute := engine.AttributeOfKey(key)
	if !isAttribute || metav1.HasAnnotation(pod.ObjectMeta, key) || c.recordOf(key).HasRemoval(attribute) {
		return false
	}
	hasNoAnswer := pod.Annotations[engine.KeyReady] == "" && pod.Annotations[engine.KeyMissing] == ""
	return c.waitedFor(attribute) || (c.gated && hasNoAnswer)
}

// waitedFor reports whether the gate would hold the container until the attribute was delivered.
func (c runningContainer) waitedFor(attribute engine.Attribute) bool {
	requires := func(ask engine.Ask) bool { return ask.Attribute == attribute && ask.Required }
	return c.gated && slices.ContainsFunc(c.workload.Request.Asks, requires)
}

func (c runningContainer) isUnderSubPath(file string) bool {
	for _, mount := range c.spec.VolumeMounts {
		hasSubPath := mount.SubPath != "" || mount.SubPathExpr != ""
		if hasSubPath && strings.HasPrefix(file+"/", path.Join("/", mount.MountPath)+"/") {
			return true
		}
	}
	return false
}
