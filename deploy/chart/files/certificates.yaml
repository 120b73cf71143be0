# Has cert-manager issue Graft's serving certificate. After deploy/:
#
#   kubectl apply -f deploy/cert-manager/
#   kubectl -n graft-system patch deployment graft --patch-file deploy/cert-manager/deployment.patch
#
# Graft copies ca.crt from the mounted Secret into the caBundle of each of its
# webhooks, whichever features are installed. To use an issuer of your own, keep
# the last object and change its issuerRef.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: graft-self-signed
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: graft-root
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  isCA: true
  commonName: graft-root
  secretName: graft-root
  secretTemplate:
    labels:
      app.kubernetes.io/name: graft
  duration: 87600h
  # A renewed root keeps its key, so certificates from before and after both verify.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: graft-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: graft-root
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  ca: {secretName: graft-root}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: graft-tls
  namespace: graft-system
  labels:
    app.kubernetes.io/name: graft
spec:
  dnsNames: [graft.graft-system.svc]
  secretName: graft-tls
  secretTemplate:
    labels:
      app.kubernetes.io/name: graft
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: graft-root}
