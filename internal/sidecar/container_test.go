package sidecar

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	for text, want := range map[string]string{
		"$(A)/$(B)": "A B", "$$(A)": "", "$$$(A)": "A", "$A $(B": "", "a$": "", "$(A$(B))": "A$(B", "$($$)$(C)": "$$ C",
	} {
		if got := strings.Join(slices.Collect(references(text)), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestSidecarsKeepTheAppsMeaning(t *testing.T) {
	const (
		env, mountPaths = "spec containers 0 env * name", "spec containers 0 volumeMounts * mountPath"
		shares          = `shareVolumePolicy: {type: enabled}, shareVolumeDevicePolicy: {type: enabled}`
		byDir           = `volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(DIR)}]`
		fromSecret      = `, envFrom: [{secretRef: {name: s}}]`
	)
	transfers := func(names string) string {
		return `transferEnv: [{sourceContainerName: app, envNames: [` + names + `]}]`
	}
	app := func(fields string) string {
		return `spec: {containers: [{name: app, ` + fields + `}], volumes: [{name: v}, {name: c, persistentVolumeClaim: {}}, {name: d, persistentVolumeClaim: {}}]}`
	}
	testInjections(t, map[string]injectionCase{
		"a variable brings the earlier ones that it refers to": {
			set: shipperWith(transfers("A")), pod: app(`env: [{name: Z}, {name: E}, {name: W, value: $(Z)}, {name: A, value: "$(W)$$(E)$(L)"}, {name: L}]`),
			want: want{env: `[IS_INJECTED, Z, W, A]`},
		},
		"a variable that extends itself": {
			set: shipperWith(transfers("P")), pod: app(`env: [{name: P, value: a}, {name: P, value: "$(P):b"}]`),
			want: want{"spec containers 0 env * value": `["true", a, "$(P):b"]`},
		},
		"the sidecar's own is not copied over": {
			set: shipperWith(`env: [{name: H, value: mine}], ` + transfers("A")), pod: app(`env: [{name: H}, {name: A, value: $(H)}]`),
			want: want{env: `[H, IS_INJECTED, A]`},
		},
		"copies move ahead of an own variable that refers to them": {
			set: shipperWith(`env: [{name: O}, {name: T, value: $(A)}, {name: U, value: $(B)}], ` + transfers("A, B, C")), pod: app(`env: [{name: C}, {name: B}, {name: A}]`),
			want: want{env: `[O, A, B, T, U, IS_INJECTED, C]`},
		},
		"a mount brings its variables' variables": {
			set: shipperWith(shares), pod: app(byDir + `, env: [{name: POD}, {name: DIR, value: $(POD)}]` + fromSecret), want: want{env: `[IS_INJECTED, POD, DIR]`, mountPaths: `[/v]`},
		},
		"a mount that needs envFrom is left out": {set: shipperWith(shares), pod: app(byDir + fromSecret), want: want{mountPaths: `[]`}, warning: "variable DIR"},
		"also if it needs it indirectly": {
			set: shipperWith(shares), pod: app(byDir + `, env: [{name: DIR, value: $(TENANT)}]` + fromSecret),
			want: want{mountPaths: `[]`, env: `[IS_INJECTED]`}, warning: "variable TENANT",
		},
		"another definition draws a warning": {
			set: shipperWith(shares + `, env: [{name: DIR, value: mine}]`), pod: app(byDir + `, env: [{name: DIR, value: app}]`), want: want{mountPaths: `[/v]`}, warning: "value for DIR",
		},
		"so does one in place of envFrom": {
			set: shipperWith(shares + `, env: [{name: DIR, value: mine}]`), pod: app(byDir + fromSecret), want: want{mountPaths: `[/v]`}, warning: "value for DIR",
		},
		"the same definition draws none": {set: shipperWith(shares + `, env: [{name: DIR, value: app}]`), pod: app(byDir + `, env: [{name: DIR, value: app}]`)},
		"paths are compared cleaned": {
			set:  shipperWith(shares + `, volumeMounts: [{name: v, mountPath: /a/}]`),
			pod:  app(`volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b//}, {name: v, mountPath: /b/.}], volumeDevices: [{name: d, devicePath: /b}]`),
			want: want{mountPaths: `[/a/, /b//]`, "spec containers 0 volumeDevices": `null`},
		},
		"a volume is a mount or a device, not both": {
			set:  shipperWith(shares + `, volumeMounts: [{name: c, mountPath: /c}], volumeDevices: [{name: d, devicePath: /d}]`),
			pod:  app(`volumeMounts: [{name: d, mountPath: /1}], volumeDevices: [{name: c, devicePath: /2}, {name: d, devicePath: /3}]`),
			want: want{mountPaths: `[/c]`, "spec containers 0 volumeDevices * devicePath": `[/d]`},
		},
		"only a privileged sidecar gets Bidirectional": {
			set:  `containers: [{name: a, image: i, ` + shares + `}, {name: b, image: i, securityContext: {privileged: true}, ` + shares + `}]`,
			pod:  app(`volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]`),
			want: want{"spec containers * volumeMounts 0 mountPropagation": `[HostToContainer, Bidirectional, Bidirectional]`},
		},
	})
}

// Following each reference anew would take 2^200 steps.
func TestEachVariableIsFollowedOnce(t *testing.T) {
	env := []string{`{name: V0}`}
	for i := range 200 {
		env = append(env, fmt.Sprintf(`{name: V%d, value: "$(V%d)$(V%[2]d)"}`, i+1, i))
	}
	w := newWorld(t)
	w.apply("log", shipperWith(`shareVolumePolicy: {type: enabled}`))
	a := w.inject(w.pod(`spec: {volumes: [{name: v}],
		containers: [{name: app, env: [` + strings.Join(env, ", ") + `], volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(V200)}]}]}`))
	a.expect(t, want{"spec containers 0 env 201 name": `V200`, "spec containers 0 env 202": `null`})
}
