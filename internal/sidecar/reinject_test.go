package sidecar

import (
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

func TestARestoredPodGetsOneRevisionWhole(t *testing.T) {
	const (
		mounts = `volumeMounts: [{name: conf, mountPath: /1}, {name: shared, mountPath: /2}, {name: edited, mountPath: /3}]`
		first  = `initContainers: [{name: setup, image: i}, {name: moved, image: i, restartPolicy: Always}],
			containers: [{name: shipper, image: i, ` + mounts + `}, {name: gone, image: i, ` + hot + `, volumeMounts: [{name: unused, mountPath: /4}]}],
			volumes: [{name: conf, configMap: {name: v1}}, {name: shared}, {name: edited, configMap: {name: v1}}, {name: unused}]`
		second = `containers: [{name: shipper, image: i, ` + mounts + `}, {name: moved, image: i}],
			volumes: [{name: conf, configMap: {name: v2}}, {name: shared, emptyDir: {medium: Memory}}, {name: edited, configMap: {name: v2}}]`
	)
	old := newWorld(t)
	old.apply("log", first)
	backup := jsondoc.Edit(old.inject(old.pod(`spec: {containers: [{name: app, volumeMounts: [{name: shared, mountPath: /s}]}]}`)).object)
	backup.Set(jsondoc.Path{"spec", "volumes", "2", "configMap", "name"}, jsondoc.String("mine"))

	t.Run("while the earlier revision is known", func(t *testing.T) {
		old.apply("log", second)
		a := old.inject(backup.Raw())
		a.expectWords(t, "", `volume "edited"`)
		a.expect(t, want{
			inits: `[]`, names: `[moved, shipper, app]`, "spec volumes * name": `[conf, shared, edited]`,
			"spec volumes * configMap name": `[v2, null, mine]`, "spec volumes 1 emptyDir": `{}`,
		})
	})
	t.Run("once it is gone", func(t *testing.T) {
		w := newWorld(t)
		w.apply("log", second)
		a := w.inject(backup.Raw())
		a.expectWords(t, "", `volume "conf"`)
		a.expect(t, want{inits: `[setup]`, names: `[moved, shipper, app]`, "spec volumes * configMap name": `[v1, null, mine, null]`})
	})
	t.Run("a container without the mark is the pod's own", func(t *testing.T) {
		unmarked := jsondoc.Edit(backup.Root().Clone())
		unmarked.Remove(jsondoc.Path{"spec", "initContainers", "1", "env"})
		old.inject(unmarked.Raw()).expect(t, want{inits: `[setup]`})
	})
}

func TestACanarySetRemovesWhatOnlyItsBaseHas(t *testing.T) {
	w := newWorld(t)
	w.apply("log", `containers: [{name: shipper, image: i}, {name: extra, image: i}]`)
	pod := w.inject(w.pod(""))
	w.write(w.manifest("beta", canaryOf("log")+`spec: {updateStrategy: {type: NotUpdate}}`))
	w.inject(pod.object.Raw()).expect(t, want{names: `[shipper, app]`, injectedList: `beta`})
}
