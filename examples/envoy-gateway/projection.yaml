apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: envoy-gateway
spec:
  match: ns.name == 'envoy-gateway-system'
  podSelector:
    matchLabels:
      app.kubernetes.io/name: envoy
      app.kubernetes.io/component: proxy
      app.kubernetes.io/managed-by: envoy-gateway
  annotations:
    topology.kubernetes.io/zone: value/envoy-zone
