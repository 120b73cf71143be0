# The annotation goes on the pod template, or on the Namespace.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
      annotations:
        sidecar.opentelemetry.io/inject: "true"
    spec:
      containers:
        - {name: app, image: "nginx:1.27"}
