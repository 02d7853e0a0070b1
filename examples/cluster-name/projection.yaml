apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: cluster-name
spec:
  match: ns.name != 'kube-system'
  env:
    CLUSTER_NAME: value/cluster-name
