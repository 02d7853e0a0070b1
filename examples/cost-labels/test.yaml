apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: cost-labels
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: a pod that asks for nothing, on Karpenter
    namespace: shop
    node: cost-node-spot
    workload: Deployment/checkout
    expect:
      attributes: {}
      labels:
        cost.example.com/zone: eu-west-1a
        cost.example.com/instance-type: m7i.large
        cost.example.com/capacity: spot
  - name: a node group's spelling is made the same
    namespace: shop
    node: cost-node-group
    workload: Deployment/checkout
    expect:
      attributes: {}
      labels:
        cost.example.com/zone: eu-west-1b
        cost.example.com/capacity: on-demand
  - name: the namespace sees only these
    namespace: shop
    node: cost-node-spot
    expect:
      attributes:
        value/cost-zone: eu-west-1a
        value/cost-instance-type: m7i.large
        value/cost-capacity: spot
---
apiVersion: v1
kind: Node
metadata:
  name: cost-node-spot
  labels:
    topology.kubernetes.io/zone: eu-west-1a
    node.kubernetes.io/instance-type: m7i.large
    karpenter.sh/capacity-type: spot
---
apiVersion: v1
kind: Node
metadata:
  name: cost-node-group
  labels:
    topology.kubernetes.io/zone: eu-west-1b
    eks.amazonaws.com/capacityType: ON_DEMAND
