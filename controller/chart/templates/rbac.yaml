apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "nodeinfo.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeinfo
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
rules:
- {apiGroups: [""], resources: [nodes, namespaces], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
# A projected label must not take a pod out of its owner's selector.
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [get]}
- {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [nodeinfo.dev], resources: [nodeinfopolicies, nodeinfobaselines, nodeinfoprojections], verbs: [get, list, watch]}
- apiGroups: [nodeinfo.dev]
  resources: [nodeinfopolicies, nodeinfobaselines]
  resourceNames: [leader.marker.nodeinfo.dev, follower.marker.nodeinfo.dev]
  verbs: [create, patch, delete]
- {apiGroups: [nodeinfo.dev], resources: [nodeinfopolicies/status, nodeinfoprojections/status], verbs: [patch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [nodeinfo, zzzzzz-nodeinfo]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeinfo
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeinfo}
subjects:
- {kind: ServiceAccount, name: nodeinfo, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "nodeinfo.metadata" . | nindent 2 }}
rules:
- {apiGroups: [""], resources: [secrets], resourceNames: [nodeinfo], verbs: [get, list, watch, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodeinfo], verbs: [get, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "nodeinfo.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodeinfo}
subjects:
- {kind: ServiceAccount, name: nodeinfo, namespace: {{ .Release.Namespace | quote }}}
