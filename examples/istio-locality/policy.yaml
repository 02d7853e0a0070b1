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
      cel.bind(keys, ['topology.kubernetes.io/region', 'topology.kubernetes.io/zone', 'example.com/rack'],
        keys.all(key, key in node.labels)
          ? optional.of(keys.map(key, node.labels[key].replace('.', '-')).join('.'))
          : optional.none())
