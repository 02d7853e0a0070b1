// Package state keeps one replica's view of a cluster's pods, nodes, namespaces,
// policies, baseline and projections, and hands that view to the engine only when it can be trusted.
//
// A decision has three inputs: the rules, which are the policies and the baseline, the pod's namespace and its node.
// Each comes from a cache that a watch fills, and a cache can mislead in two ways.
//
// Its watch may be down, silent or stalled. progress notices that, and nothing is
// delivered until every cache is current again.
//
// The watches also promise no order between resources, so the caches together can
// show a cluster that never existed, such as a node's new label without the deny
// that was stored before it. So [State.Decide] and [State.DecidePlacement] confirm
// the inputs with live reads, which ask the API server and not a cache, until they
// know of one moment at which all three were current. For a pod that is being placed,
// a barrier takes the place of the slow read of the rules.
//
// The rules themselves pass through sets that nobody wrote, while they are applied one
// object at a time. ruleBook keeps those from showing more.
package state
