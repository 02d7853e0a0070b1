// Package state keeps one replica's view of a cluster's pods, nodes, namespaces
// and policies, and hands that view to the engine only when it can be trusted.
//
// A decision has three inputs: the policies, the pod's namespace and its node.
// Each comes from a cache that a watch fills, and a cache can mislead in two ways.
//
// Its watch may be down or silent. watchHealth notices that, and nothing is
// delivered until every watch is healthy again.
//
// The watches also promise no order between resources, so the caches together can
// show a cluster that never existed, such as a node's new label without the deny
// that was stored before it. So [State.Decide] and [State.DecidePlacement] confirm
// the inputs with live reads, which ask the API server and not a cache, until they
// know of one moment at which all three were current.
//
// Imports: engine, history.
package state
