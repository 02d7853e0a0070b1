apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: istio-locality
spec:
  match: ns.labels[?'istio-injection'].orValue('') == 'enabled'
  values:
  - name: istio-locality
    help: REGION.ZONE.RACK, as the label istio-locality has it.
    expression: >-
      node.labels[?'topology.kubernetes.io/region'].optFlatMap(region,
      node.labels[?'topology.kubernetes.io/zone'].optFlatMap(zone,
      node.labels[?'example.com/rack'].optMap(rack,
      region.replace('.', '-') + '.' + zone.replace('.', '-') + '.' + rack.replace('.', '-'))))
