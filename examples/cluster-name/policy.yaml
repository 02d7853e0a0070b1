apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: cluster-name
spec:
  match: "true"
  values:
  - name: cluster-name
    help: The name of this cluster.
    expression: "'prod-eu-1'"
