apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoPolicy
metadata:
  name: drain-notice
spec:
  match: ns.name == 'batch'
  values:
  - name: node-state
    help: serving, cordoned, draining or reclaimed.
    expression: >-
      'aws-node-termination-handler/spot-itn' in node.taints ||
      'aws-node-termination-handler/asg-lifecycle-termination' in node.taints ||
      'cloud.google.com/impending-node-termination' in node.taints ? 'reclaimed' :
      node.conditions[?'DrainInProgress'].orValue('') == 'True' ||
      'karpenter.sh/disrupted' in node.taints ||
      'ToBeDeletedByClusterAutoscaler' in node.taints ? 'draining' :
      'node.kubernetes.io/unschedulable' in node.taints ? 'cordoned' : 'serving'
