package main

import (
	"encoding/base64"
	"fmt"
	"time"
)

// podCreation times real creates through the API server. Pods of the namespace
// "floor" go to the floor instead of to Graft's webhook and the guard's conditions.
func (b *bench) podCreation() {
	b.startCluster()
	b.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: floor}}`)
	const spareFloor = `[{op: add, path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-, value: floor}]`
	b.Patch("mutatingwebhookconfiguration/graft-pods", spareFloor)
	b.Patch("validatingwebhookconfiguration/graft-guard", spareFloor)
	b.haveSets(1)
	floor := b.startFloor(b.review("typical"))
	defer floor.Kill()
	b.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: floor},
  webhooks: [{name: floor.graft.dev, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q},
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: floor}},
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}`,
		floor.url, base64.StdEncoding.EncodeToString(b.CA)))

	b.table("Pod creation through the API server, p50", "Floor", "Graft", "Ratio")
	for _, sets := range []int{1, 1000} {
		b.haveSets(sets)
		b.AwaitWebhookConfigurations()
		var floors, grafts []float64
		for range 3 * 3 {
			floors, grafts = append(floors, b.timeCreates("floor")...), append(grafts, b.timeCreates("shop")...)
		}
		b.row("Sets: %d | %.2f ms | %.2f ms | %.2f×", sets, median(floors), median(grafts), median(grafts)/median(floors))
	}
	b.row("API calls by Graft while it admits 1,000 pods | | %d | ", b.callsWhileAdmitting(1000))
}

// timeCreates creates pods one after another, and returns the milliseconds that each took.
func (b *bench) timeCreates(namespace string) (took []float64) {
	pod := b.podIn(b.review("typical"))
	delete(pod.Map("metadata"), "managedFields")
	pod.Map("metadata")["namespace"] = namespace
	for range 100 {
		began := time.Now()
		created := b.Create(pod)
		took = append(took, time.Since(began).Seconds()*1000)
		if len(created.Items("spec.containers")) != 2 {
			b.t.Fatalf("a pod in %s has no sidecar", namespace)
		}
	}
	return took
}

// callsWhileAdmitting uses dry runs, which give the loops nothing to do.
func (b *bench) callsWhileAdmitting(pods int) (calls int) {
	b.awaitIdle()
	pod, tally := b.podIn(b.review("typical")), b.Tally()
	for range pods {
		b.Admit(pod)
	}
	for _, request := range tally.Requests() {
		// The election, the watches and the look-out for optional kinds go on at rest too.
		if request.Resource != "leases" && request.Resource != "" && request.Verb != "watch" {
			calls++
		}
	}
	return calls
}
