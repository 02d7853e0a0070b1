apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: aws-region
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: each container gets the region, unless it has its own
    namespace: billing
    node: billing-node
    workload: Deployment/invoices
    expect:
      attributes: {}
      containers:
      - {name: invoices, starts: true, env: {AWS_REGION: eu-west-1, AWS_DEFAULT_REGION: eu-west-1}}
      - {name: archiver, starts: true, env: {}}
  - name: the namespace sees only the region
    namespace: billing
    node: billing-node
    expect:
      attributes: {label/topology.kubernetes.io/region: eu-west-1}
  - name: other namespaces get nothing
    namespace: default
    node: billing-node
    expect:
      attributes: {}
---
apiVersion: v1
kind: Node
metadata:
  name: billing-node
  labels:
    topology.kubernetes.io/region: eu-west-1
    topology.kubernetes.io/zone: eu-west-1a
