// Package engine decides which attributes of a node a namespace may see, and
// what a pod receives as a result. It does no I/O: the controller and the
// kubectl plugin feed it objects and present its results, which is why they
// agree byte for byte.
//
// [Compile] each policy once and gather them in a [PolicySet].
// [PolicySet.Within] limits them to a baseline. [PolicySet.Decide] answers for one namespace on one node, and
// [PolicySet.Survey] for many at once. For a pod, [Admit] says whether it is refused and how it is wired,
// [ReadRequest] reads what it asks for, [Request.Deliver] gives its annotations, and
// [Project] gives what each container then reads. A [Prover] answers for every namespace
// and node that there could be.
//
// [CompileProjection] compiles a request that is made on behalf of many pods. [Matching.Cover] says what such
// requests ask for one pod, and [Decision.DeliverProjected] what it gets of that.
//
// This package has no logic: each job is done by a package under internal. The data types here are aliases, and
// [nodeinfo.dev/nodeinfo/engine/results] documents their fields.
package engine
