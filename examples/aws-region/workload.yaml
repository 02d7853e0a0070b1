apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
  namespace: billing
spec:
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices}
    spec:
      containers:
      - name: invoices
        image: registry.example.com/invoices:1.0
      - name: archiver
        image: registry.example.com/archiver:1.0
        env:
        - {name: AWS_REGION, value: eu-north-1}
        - {name: AWS_DEFAULT_REGION, value: eu-north-1}
