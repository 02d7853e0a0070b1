apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: envoy-gateway
spec:
  match: ns.name == 'envoy-gateway-system'
  values:
  - name: envoy-zone
    help: The node's zone, in double quotes.
    expression: node.labels[?'topology.kubernetes.io/zone'].optMap(zone, '"' + zone + '"')
