# An uninstall keeps this namespace: it holds the sidecars' revisions.
apiVersion: v1
kind: Namespace
metadata:
  name: graft-system
  labels:
    app.kubernetes.io/name: graft
    graft.dev/system: "true"
    # OpenKruise's webhook skips namespaces with this label, as Graft's guard does.
    # So when both are down, neither refuses the other's pods.
    control-plane: openkruise
    pod-security.kubernetes.io/enforce: restricted
