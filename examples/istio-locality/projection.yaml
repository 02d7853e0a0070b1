apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoProjection
metadata:
  name: istio-locality
spec:
  match: ns.labels[?'istio-injection'].orValue('') == 'enabled'
  labels:
    istio-locality: value/istio-locality
