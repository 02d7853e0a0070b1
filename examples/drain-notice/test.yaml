apiVersion: nodeinfo.dev/v1alpha1
kind: NodeInfoTest
metadata:
  name: drain-notice
spec:
  policies: [policy.yaml, projection.yaml]
  objects: [workload.yaml]
  cases:
  - name: nothing is wrong
    namespace: batch
    node: serving-node
    workload: Deployment/worker
    expect:
      attributes: {}
      containers:
      - {name: worker, starts: true, files: {/etc/node/state: serving}}
  - name: the node is cordoned
    namespace: batch
    node: cordoned-node
    workload: Deployment/worker
    expect:
      attributes: {}
      containers:
      - {name: worker, starts: true, files: {/etc/node/state: cordoned}}
  - name: Karpenter replaces the node
    namespace: batch
    node: disrupted-node
    workload: Deployment/worker
    expect:
      attributes: {}
      containers:
      - {name: worker, starts: true, files: {/etc/node/state: draining}}
  - name: a drain is announced
    namespace: batch
    node: draining-node
    workload: Deployment/worker
    expect:
      attributes: {}
      containers:
      - {name: worker, starts: true, files: {/etc/node/state: draining}}
  - name: the spot instance is taken back
    namespace: batch
    node: spot-node
    workload: Deployment/worker
    expect:
      attributes: {}
      containers:
      - {name: worker, starts: true, files: {/etc/node/state: reclaimed}}
  - name: the namespace sees no taint, only the state
    namespace: batch
    node: spot-node
    expect:
      attributes: {value/node-state: reclaimed}
  - name: other namespaces get nothing
    namespace: default
    node: spot-node
    expect:
      attributes: {}
---
apiVersion: v1
kind: Node
metadata:
  name: serving-node
---
apiVersion: v1
kind: Node
metadata:
  name: cordoned-node
spec:
  taints:
  - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
---
apiVersion: v1
kind: Node
metadata:
  name: disrupted-node
spec:
  taints:
  - {key: karpenter.sh/disrupted, effect: NoSchedule}
---
apiVersion: v1
kind: Node
metadata:
  name: draining-node
status:
  conditions:
  - {type: DrainInProgress, status: "True"}
---
apiVersion: v1
kind: Node
metadata:
  name: spot-node
spec:
  taints:
  - {key: aws-node-termination-handler/spot-itn, effect: NoSchedule}
  - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
