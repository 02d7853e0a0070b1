apiVersion: v1
kind: Namespace
metadata:
  name: mesh
  labels: {istio-injection: enabled}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reviews
  namespace: mesh
spec:
  selector:
    matchLabels: {app: reviews}
  template:
    metadata:
      labels: {app: reviews}
    spec:
      containers:
      - name: reviews
        image: registry.example.com/reviews:1.0
