apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: cost-labels
spec:
  match: "true"
  labels:
    cost.example.com/zone: value/cost-zone
    cost.example.com/instance-type: value/cost-instance-type
    cost.example.com/capacity: value/cost-capacity
