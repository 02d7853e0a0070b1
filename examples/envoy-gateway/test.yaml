apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: envoy-gateway
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: a proxy reads its zone, as a string
    namespace: envoy-gateway-system
    node: envoy-node
    workload: Deployment/envoy-public
    expect:
      attributes: {}
      annotations: {topology.kubernetes.io/zone: '"1"'}
      containers:
      - {name: envoy, starts: true, env: {ENVOY_SERVICE_ZONE: '"1"'}}
  - name: the control plane is not selected
    namespace: envoy-gateway-system
    node: envoy-node
    workload: Deployment/envoy-gateway
    expect:
      attributes: {}
      annotations: {}
  - name: the namespace sees only the zone
    namespace: envoy-gateway-system
    node: envoy-node
    expect:
      attributes: {value/envoy-zone: '"1"'}
  - name: other namespaces get nothing
    namespace: default
    node: envoy-node
    expect:
      attributes: {}
---
apiVersion: v1
kind: Node
metadata:
  name: envoy-node
  labels:
    topology.kubernetes.io/zone: "1"
