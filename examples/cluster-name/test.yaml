apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: cluster-name
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: a container gets the name, on a node that says nothing of it
    namespace: monitoring
    node: unlabelled-node
    workload: Deployment/exporter
    expect:
      attributes: {}
      containers:
      - {name: exporter, starts: true, env: {CLUSTER_NAME: prod-eu-1}}
  - name: the namespace sees only the name
    namespace: monitoring
    node: unlabelled-node
    expect:
      attributes: {value/cluster-name: prod-eu-1}
---
apiVersion: v1
kind: Node
metadata:
  name: unlabelled-node
