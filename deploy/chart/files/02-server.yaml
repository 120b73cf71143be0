# Graft keeps its certificate authority here. The manifest has no data, so
# applying it again leaves the authority alone.
apiVersion: v1
kind: Secret
metadata:
  name: graft-ca
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  selector:
    app.kubernetes.io/name: graft
  ports:
    - {name: https, port: 443, targetPort: https, protocol: TCP}
---
# Pods that a rule selects cannot start while Graft is down, so Graft is scheduled before them.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: graft
  labels:
    app.kubernetes.io/name: graft
value: 1000000000
description: For Graft's own pods.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: graft
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: graft
      annotations:
        # The webhooks get their secret paths once every pod of Graft has this.
        graft.dev/secret-paths: "true"
    spec:
      serviceAccountName: graft
      priorityClassName: graft
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: graft
          matchLabelKeys: [pod-template-hash]
      securityContext:
        # The image names the user. OpenShift assigns its own, and refuses a fixed one here.
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: graft
          image: graft:dev
          imagePullPolicy: IfNotPresent
          # No args are shipped, so flags that you add there survive a re-apply.
          command: [/graft, serve]
          env:
            - {name: GOMEMLIMIT, value: 180MiB}
          ports:
            - {name: https, containerPort: 8443, protocol: TCP}
            - {name: ops, containerPort: 8080, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # Holds this replica's serving key, which never reaches a disk.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: graft
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: graft
