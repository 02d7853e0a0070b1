apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: aws-region
spec:
  match: ns.name == 'billing'
  env:
    AWS_REGION: label/topology.kubernetes.io/region
    AWS_DEFAULT_REGION: label/topology.kubernetes.io/region
