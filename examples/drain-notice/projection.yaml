apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: drain-notice
spec:
  match: ns.name == 'batch'
  annotations:
    example.com/node-state: value/node-state
