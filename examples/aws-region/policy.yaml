apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: aws-region
spec:
  match: ns.name == 'billing'
  allow:
  - name: region
    expression: attr.name == 'label/topology.kubernetes.io/region'
