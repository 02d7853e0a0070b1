apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  namespace: monitoring
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
      - name: exporter
        image: registry.example.com/exporter:1.0
        args: ["--label=cluster=$(CLUSTER_NAME)"]
