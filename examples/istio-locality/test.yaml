apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: istio-locality
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: a pod gets its rack as the third part
    namespace: mesh
    node: mesh-node
    workload: Deployment/reviews
    expect:
      attributes: {}
      labels: {istio-locality: dc-1.hall-a.r4-2}
  - name: a node with no rack leaves it to Istio
    namespace: mesh
    node: mesh-node-no-rack
    workload: Deployment/reviews
    expect:
      attributes: {}
      labels: {}
      withheld: {value/istio-locality: Absent}
  - name: the namespace sees only the locality
    namespace: mesh
    node: mesh-node
    expect:
      attributes: {value/istio-locality: dc-1.hall-a.r4-2}
  - name: other namespaces get nothing
    namespace: outside-the-mesh
    node: mesh-node
    expect:
      attributes: {}
---
apiVersion: v1
kind: Namespace
metadata:
  name: outside-the-mesh
---
apiVersion: v1
kind: Node
metadata:
  name: mesh-node
  labels:
    topology.kubernetes.io/region: dc-1
    topology.kubernetes.io/zone: hall-a
    example.com/rack: r4.2
---
apiVersion: v1
kind: Node
metadata:
  name: mesh-node-no-rack
  labels:
    topology.kubernetes.io/region: dc-1
    topology.kubernetes.io/zone: hall-a
