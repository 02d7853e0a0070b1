apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: batch
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: worker
        image: registry.example.com/worker:1.0
        volumeMounts:
        - {name: node, mountPath: /etc/node}
      volumes:
      - name: node
        downwardAPI:
          items:
          - path: state
            fieldRef:
              fieldPath: metadata.annotations['example.com/node-state']
