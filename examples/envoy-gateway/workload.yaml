apiVersion: apps/v1
kind: Deployment
metadata:
  name: envoy-public
  namespace: envoy-gateway-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: envoy, app.kubernetes.io/component: proxy, app.kubernetes.io/managed-by: envoy-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: envoy, app.kubernetes.io/component: proxy, app.kubernetes.io/managed-by: envoy-gateway}
    spec:
      containers:
      - name: envoy
        image: envoyproxy/envoy:distroless-v1.35.0
        env:
        - name: ENVOY_SERVICE_ZONE
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['topology.kubernetes.io/zone']
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: envoy-gateway
  namespace: envoy-gateway-system
spec:
  selector:
    matchLabels: {control-plane: envoy-gateway}
  template:
    metadata:
      labels: {control-plane: envoy-gateway}
    spec:
      containers:
      - name: envoy-gateway
        image: envoyproxy/gateway:v1.5.0
