image:
  # The name in dist/controller.tar. After `make image PUSH=REPOSITORY`, give that repository.
  repository: localhost/nodeinfo-controller
  # Defaults to the chart's appVersion.
  tag: ""
  # Such as sha256:..., to pin the image whatever its tag points at.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# How recent the policies, namespace and node behind a new pod's values are.
# live: they held since the pod was submitted, which takes live reads at each bind.
# watched: they held within the last 15 seconds, and a bind reads only after one of them has changed.
freshness: live

# Namespaces whose pods nodeinfo neither wires nor answers, besides its own.
excludeNamespaces: []

# The largest size of all policies together. Raise the memory limit by 1.5 times what you add here.
policySetLimit: 64Mi

# The memory request fits 1,000 nodes and 10,000 pods. docs/performance.md has the sizes that were measured.
resources:
  requests: {cpu: 50m, memory: 80Mi}
  limits: {memory: 384Mi}

# Run without a CNI, on nodes that are not Ready. Each replica then needs a node of its own.
hostNetwork: false
ports:
  webhook: 9443
  # Metrics and health probes.
  metrics: 9480

# Where to reach the API server, if the "kubernetes" Service cannot be relied on.
apiServer:
  host: ""
  port: 443

tls:
  # How long each self-made certificate and secret path lasts. They are replaced after two thirds of it.
  lifetime: 8760h
  # A Secret to serve instead, as cert-manager writes one: tls.crt for nodeinfo.NAMESPACE.svc, tls.key and ca.crt.
  secretName: ""
  # The PEM of the CA that signs the API server's webhook client certificate. Set, it is demanded of every caller.
  clientCA: ""

guards:
  # Refuse any write by the controller that would change a pod's spec.
  podSpec: true

# Annotations for the webhook configurations. AKS needs admissions.enforcer/disabled: "true".
webhookAnnotations: {}

# Gives the controller's requests a priority level of their own in the API server.
flowControl:
  enabled: true
  # The built-in levels have 245 shares together.
  shares: 20

# Needs a network plugin that enforces NetworkPolicies. An empty list of peers admits everyone to that port.
networkPolicy:
  enabled: false
  # The API server's addresses, such as [{ipBlock: {cidr: 10.0.0.0/28}}].
  webhookFrom: []
  metricsFrom: []

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: ""
prometheusRule:
  enabled: false
  labels: {}

# debug, info, warn or error.
logLevel: info

# Labels for every object of the chart.
commonLabels: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Replaces the default, which spreads replicas over nodes.
affinity: {}
# A constraint with no labelSelector gets the controller's own.
topologySpreadConstraints:
- {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
