apiVersion: v2
name: graft
description: One small admission webhook that injects and upgrades sidecars, and adjusts workloads.
type: application
# `make dist` writes the release's version here.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
