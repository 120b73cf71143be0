package sidecar

import "testing"

const jobSidecar = `env: [{name: ` + endsWithJobEnv + `, value: "true"}]`

func TestSidecarsAdaptToThePod(t *testing.T) {
	const (
		resize = `resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]`
		sleeps = `lifecycle: {postStart: {sleep: {seconds: 5}}, preStop: {sleep: {seconds: 40}}}`
		signal = `lifecycle: {stopSignal: SIGQUIT}`
		served = hot + `, ports: [{name: web, containerPort: 80}], livenessProbe: {httpGet: {port: web}}, startupProbe: {tcpSocket: {port: 81}},
			lifecycle: {preStop: {httpGet: {port: web}}}`
		seconds = "spec containers 0 lifecycle"
	)
	testInjections(t, map[string]injectionCase{
		"no restart on resize in a pod that never restarts": {
			set: shipperWith(resize), pod: `spec: {restartPolicy: Never}`, want: want{"spec containers 0 resizePolicy * resourceName": `[cpu]`},
		},
		"nor in a plain init container": {
			set: `initContainers: [{name: setup, image: i, ` + resize + `}]`, want: want{"spec initContainers 0 resizePolicy * resourceName": `[cpu]`},
		},
		"other pods keep it": {
			set: shipperWith(resize), pod: `spec: {restartPolicy: OnFailure}`, want: want{"spec containers 0 resizePolicy * resourceName": `[cpu, memory]`},
		},
		"a sleep is cut to the default grace period": {
			set: shipperWith(sleeps), want: want{seconds: `{postStart: {sleep: {seconds: 5}}, preStop: {sleep: {seconds: 30}}}`}, warning: "from 40 s",
		},
		"a sleep as long as the grace period stays": {
			set: shipperWith(sleeps), pod: `spec: {terminationGracePeriodSeconds: 40}`, want: want{seconds + " preStop sleep seconds": `40`},
		},
		"with no grace period the hooks go": {
			set: shipperWith(sleeps), pod: `spec: {terminationGracePeriodSeconds: 0}`, want: want{seconds: `{}`}, warning: "postStart sleep",
		},
		"a stopSignal needs an os": {set: shipperWith(signal), want: want{seconds: `{}`}, warning: "stopSignal"},
		"and stays with one":       {set: shipperWith(signal), pod: `spec: {os: {name: linux}}`, want: want{seconds: `{stopSignal: SIGQUIT}`}},
		"on the host's network the second twin has no ports": {
			set: shipperWith(served), pod: `spec: {hostNetwork: true}`,
			want: want{
				"spec containers 1 ports": `null`, "spec containers 0 ports * name": `[web]`, "spec containers 1 startupProbe tcpSocket port": `81`,
				"spec containers * livenessProbe httpGet port": `[web, 80, null]`, "spec containers * lifecycle preStop httpGet port": `[web, 80, null]`,
			},
		},
		"elsewhere both twins have them": {set: shipperWith(served), want: want{"spec containers * ports 0 name": `[web, web, null]`}},
	})
}

func TestKeptSidecarsAdaptToALaterChange(t *testing.T) {
	w := newWorld(t)
	w.apply("log", shipperWith(`lifecycle: {preStop: {sleep: {seconds: 20}}}, resources: {limits: {memory: 1Gi}}`))
	changed := merged(t, w.inject(w.pod("")).object.Raw(),
		`metadata: {annotations: {resources.graft.dev/shipper: "limits: {memory: 2Gi}"}}, spec: {terminationGracePeriodSeconds: 10}`)
	w.inject(changed).expect(t, want{"spec containers 0 lifecycle preStop sleep seconds": `10`, "spec containers 0 resources limits memory": `2Gi`})
}

func TestSidecarsEndWithAJob(t *testing.T) {
	const set = `initContainers: [{name: z, image: i}], containers: [{name: b, image: i, ` + jobSidecar + `}, {name: plain, image: i},
		{name: a, image: i, ` + hot + `, ` + jobSidecar + `}]`
	native := want{
		inits: `[own, z, b, a-1, a-2]`, names: `[plain, app]`, "spec initContainers * restartPolicy": `[null, null, Always, Always, Always]`,
	}
	testInjections(t, map[string]injectionCase{
		"Never":     {set: set, pod: `spec: {restartPolicy: Never, initContainers: [{name: own}]}`, want: native},
		"OnFailure": {set: set, pod: `spec: {restartPolicy: OnFailure, initContainers: [{name: own}]}`, want: native},
		"Always":    {set: set, pod: `spec: {restartPolicy: Always}`, want: want{inits: `[z]`, names: `[b, plain, a-1, a-2, app]`}},
		"another value": {
			set: shipperWith(`env: [{name: ` + endsWithJobEnv + `, value: "false"}]`), pod: `spec: {restartPolicy: Never}`, want: want{names: `[shipper, app]`},
		},
		"a plain init container stays one": {
			set: `initContainers: [{name: z, image: i, ` + jobSidecar + `}]`, pod: `spec: {restartPolicy: Never}`,
			want: want{"spec initContainers 0 restartPolicy": `null`},
		},
	})

	w := newWorld(t)
	w.apply("log", shipperWith(jobSidecar))
	server, job := w.inject(w.pod("")), w.inject(w.pod(`spec: {restartPolicy: Never}`))
	if a, b := server.entry(t, HashAnnotation, "log"), job.entry(t, HashAnnotation, "log"); a.Hash != b.Hash || len(b.SidecarList) != 1 {
		t.Errorf("a Job's pod records %+v, and another %+v", b, a)
	}
	// This is what an earlier release gave a Job's pod.
	w.inject(merged(t, server.object.Raw(), `spec: {restartPolicy: Never}`)).expect(t, want{inits: `[shipper]`, names: `[app]`})
}
