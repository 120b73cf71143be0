package otel

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// PodRules implements feature.PodSelector. For each namespace, and once for all of
// them, it lists the values of a pod's annotation that lead to a valid instance.
func (f *Feature) PodRules() []feature.PodRule {
	const everywhere = ""
	choices := map[string][]string{}
	for key, in := range f.instances.All() {
		if !in.isUsable() {
			continue
		}
		// "true" and "false" are never read as an instance's name.
		if tenancy.Choose(injectAnnotation, "pod", key.Name, "").Mode == tenancy.Named {
			choices[key.Namespace] = append(choices[key.Namespace], key.Name)
		}
		served := everywhere
		if in.scope.Restricted() {
			served = key.Namespace
		}
		choices[served] = append(choices[served], key.String())
	}
	if len(choices) == 0 {
		return nil
	}

	candidates := maps.Clone(choices)
	for key, ns := range f.namespaces.All() {
		if ns.inject != "" {
			candidates[key.Name] = nil
		}
	}
	delete(candidates, everywhere)
	for name := range candidates {
		for _, own := range []string{"", "true"} {
			if f.chosenInstance(name, own) != nil {
				choices[name] = append(choices[name], own)
			}
		}
	}

	var rules []feature.PodRule
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		rule := feature.PodRule{ChoiceKey: injectAnnotation, Choices: slices.Sorted(slices.Values(choices[name])), Container: containerName}
		if name != everywhere {
			rule.Namespaces = []string{name}
		}
		if name == everywhere || !f.isExempt(name) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// chosenInstance returns the instance that the caches give a pod with this annotation, or nil.
func (f *Feature) chosenInstance(namespace, own string) *instance {
	choice := f.cachedChoice(namespace, own)
	if choice.Mode == tenancy.Off {
		return nil
	}
	in, _ := f.resolve(choice, namespace)
	return in
}

// NotifyPodRules implements feature.PodSelector.
func (f *Feature) NotifyPodRules(ctx context.Context, changed func()) {
	f.instances.Notify(ctx, func(kube.Change[*instance]) { changed() })
	f.namespaces.Notify(ctx, func(c kube.Change[namespace]) {
		if c.Old.inject != c.New.inject {
			changed()
		}
	})
}

// CatchUp implements feature.PodSelector. It reads the pod's Namespace if its annotation
// counts, and then the instances that the pod may choose.
func (f *Feature) CatchUp(ctx context.Context, namespace string, pod *jsondoc.Value) error {
	own := tenancy.Annotation(pod, injectAnnotation)
	if tenancy.DependsOnNamespace(own) {
		if err := f.namespaces.CatchUp(ctx, kube.Key{Name: namespace}); err != nil {
			return err
		}
	}
	choice := f.cachedChoice(namespace, own)
	within := cmp.Or(referenceTo(choice.Name, namespace).Namespace, namespace)
	if choice.Mode == tenancy.Off || len(validation.IsDNS1123Label(within)) > 0 {
		return nil
	}
	return f.instances.CatchUp(ctx, kube.Key{Namespace: within})
}
