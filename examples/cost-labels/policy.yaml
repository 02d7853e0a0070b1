apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: cost-labels
spec:
  match: "true"
  values:
  - name: cost-zone
    expression: node.labels[?'topology.kubernetes.io/zone']
  - name: cost-instance-type
    expression: node.labels[?'node.kubernetes.io/instance-type']
  - name: cost-capacity
    help: spot or on-demand, on Karpenter and on EKS node groups.
    expression: >-
      node.labels[?'karpenter.sh/capacity-type']
      .or(node.labels[?'eks.amazonaws.com/capacityType'].optMap(c, c.lowerAscii().replace('_', '-')))
