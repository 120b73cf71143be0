package sidecar

import (
	"strings"
	"testing"
)

// Package podspec tests each rule of a whole pod. These show that injection applies them and names the set.
func TestPodChecks(t *testing.T) {
	const (
		ofLog    = `sidecar "shipper" of SidecarSet "log" `
		byJob    = `metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, controller: true}]}, spec: {restartPolicy: Never}`
		mounting = `volumeMounts: [{name: v, mountPath: /v}]`
		fromFile = `env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]`
	)
	testInjections(t, map[string]injectionCase{
		"a mount without a volume":          {set: shipperWith(mounting), refusal: "spec.containers: " + ofLog + `uses the volume "v"`},
		"a fileKeyRef brings its volume":    {set: shipperWith(fromFile) + `, volumes: [{name: v}]`, want: want{"spec volumes * name": `[v]`}},
		"the pod's only container":          {pod: `spec: {containers: [{name: shipper}], initContainers: [{name: own}]}`, refusal: "no container of its own", warning: "replaced"},
		"a name in the other list":          {pod: `spec: {initContainers: [{name: shipper}]}`, refusal: ofLog + "has the name"},
		"annotations that become too large": {pod: `metadata: {annotations: {a: ` + strings.Repeat("a", 262_000) + `}}`, refusal: `SidecarSet "log" they pass the limit`},
		"large annotations that fit":        {pod: `metadata: {annotations: {a: '` + strings.Repeat(`"`, 200_000) + `'}}`},

		"a Job's pod":                       {pod: byJob, warning: ofLog + "keeps a Job's pod"},
		"a sidecar that ends with the Job":  {set: shipperWith(jobSidecar), pod: byJob},
		"a Job of another group":            {pod: strings.Replace(byJob, "batch/", "example.com/", 1)},
		"a request that only the app has":   {pod: `spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}`, warning: ofLog + "has no cpu request"},
		"a port name that the app has too":  {set: shipperWith(`ports: [{name: web, containerPort: 1}]`), pod: `spec: {containers: [{name: app, ports: [{name: web}]}]}`, warning: "Service"},
		"the pod's volume differs":          {set: shipperWith(mounting) + `, volumes: [{name: v, configMap: {name: a}}]`, pod: `spec: {volumes: [{name: v, emptyDir: {}}]}`, warning: ofLog + `gets the pod's volume "v"`},
		"the pod's volume has its defaults": {set: shipperWith(mounting) + `, volumes: [{name: v, image: {reference: "a:1"}}]`, pod: `spec: {volumes: [{name: v, image: {reference: "a:1", pullPolicy: IfNotPresent}}]}`},

		"the app stays the default container": {pod: `spec: {containers: [{name: app}, {name: api}]}`, want: want{defaultContainer: `app`}},
		"the pod's choice stands":             {pod: `metadata: {annotations: {` + defaultContainerAnnotation + `: api}}`, want: want{defaultContainer: `api`}},
		"the set's choice stands":             {set: `patchPodMetadata: [{annotations: {` + defaultContainerAnnotation + `: shipper}}]`, want: want{defaultContainer: `shipper`}},
		"behind the app it needs none":        {set: shipperWith(`podInjectPolicy: AfterAppContainer`), want: want{defaultContainer: `null`}},
	})
}

const defaultContainer = "metadata annotations " + defaultContainerAnnotation

func TestANameInBothListsNamesBothSets(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	w.apply("setup", `containers: null, initContainers: [{name: shipper, image: i}]`)
	a := w.inject(w.pod(""))
	a.expectWords(t, `SidecarSet "log"`, "")
	a.expectWords(t, `SidecarSet "setup"`, "")
}
