# An uninstall keeps this namespace: it holds the sidecars' revisions.
apiVersion: v1
kind: Namespace
metadata:
  name: graft-system
  labels:
    app.kubernetes.io/name: graft
    pod-security.kubernetes.io/enforce: restricted
