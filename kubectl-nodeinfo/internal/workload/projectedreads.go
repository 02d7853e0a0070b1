package workload

import (
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// projectedMark begins the text that stands for a projected key in [Workload.projectKeys]. No annotation's key has it.
const projectedMark = "projected "

// markedKeys returns each projected key that an existing pod's containers may read, with a text that names it.
func (w *Workload) markedKeys() []engine.ProjectedKey {
	subject := w.Subject()
	keys := subject.Keys
	for _, name := range subject.Env {
		keys = append(keys, engine.ProjectedKey{Target: engine.Target{Part: results.InEnv, Key: name}})
	}
	for i, key := range keys {
		keys[i].Text = projectedMark + key.String()
	}
	return keys
}

// markedKey returns the projected key that a text names, as the pod has it now.
func (w *Workload) markedKey(text string) (key engine.ProjectedKey, isMarked bool) {
	named, isMarked := strings.CutPrefix(text, projectedMark)
	if !isMarked {
		return key, false
	}
	part, name, _ := strings.Cut(named, " ")
	key.Target = engine.Target{Part: results.Part(part), Key: name}
	keys := w.Subject().Keys
	if i := slices.IndexFunc(keys, func(listed engine.ProjectedKey) bool { return listed.Target == key.Target }); i >= 0 {
		key = keys[i]
	}
	return key, true
}

// addProjected records an env var or a file that reads a projected key. Only the changes to a projected
// env var are recorded. So of the pod's own references, only a file that follows every change is known.
func (c runningContainer) addProjected(running *Running, known map[string]string, name string, isFile bool, key engine.ProjectedKey) {
	switch {
	case isFile && !c.isUnderSubPath(name) && !c.workload.Terminating():
		running.add(known, name, key.Text, history.Same)
	case isFile || key.Part != results.InEnv:
		running.add(known, name, key.Text, history.Unrecorded)
	default:
		read := c.readProjectedEnv(key)
		running.add(known, name, key.Text, read.comparison)
		if read.isStale() {
			running.stale = append(running.stale, staleRead{
				container: c.spec.Name, key: engine.MetadataKey(key.Target), isCertain: read.comparison == history.Different, keepsText: read.keepsText,
			})
		}
	}
}

func (c runningContainer) readProjectedEnv(key engine.ProjectedKey) reading {
	if key.Attribute != "" && !key.IsSet {
		return reading{comparison: history.Unrecorded, keepsText: true} // Its text was taken off by force.
	}
	record, name := history.ParseEnv(history.EnvMessage(c.workload.Pod)), history.EnvName(key.Key)
	return reading{comparison: record.Compare(name, c.started, false), keepsText: record.MayHaveHadOtherText(name, c.started, c.started)}
}

// mayHaveStaleProjectedEnv is false if each projected env var of an existing pod is as it always was.
func (w *Workload) mayHaveStaleProjectedEnv() bool {
	isLost := func(key engine.ProjectedKey) bool { return key.Part == results.InEnv && !key.IsSet }
	return history.EnvMessage(w.Pod) != "" || w.Pod.Annotations[engine.KeyProjected] != "" && slices.ContainsFunc(w.Subject().Keys, isLost)
}

// attributeOfCarrier returns the attribute that a projected env var has. If it has none now, it may have had any.
func (w *Workload) attributeOfCarrier(key string) (a engine.Attribute, isCarrier bool) {
	name, isCarrier := strings.CutPrefix(key, engine.CarrierPrefix)
	if !isCarrier {
		return "", false
	}
	listed, _ := w.markedKey(projectedMark + engine.Target{Part: results.InEnv, Key: name}.String())
	if listed.Attribute == "" {
		return engine.All, true
	}
	return listed.Attribute, true
}
