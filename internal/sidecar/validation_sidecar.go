package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar/sizing"
)

func (c *check) checkTemplate(t *Template) {
	if len(t.Containers)+len(t.InitContainers) == 0 {
		c.add(errNoContainers)
	}
	taken, hostPorts := map[string]bool{}, map[string]bool{}
	for at, container := range t.each() {
		for _, name := range container.namesInPod(at) {
			c.unique(at.path().Child("name"), name, taken)
		}
		options := podspec.ContainerOptions{Init: at.init, Volumes: t.Volumes, HasUnknownField: c.hasUnknownBelow}
		c.add(podspec.ValidateContainer(&container.Container, at.path(), options)...)
		c.checkSidecar(at, container)
		c.checkHostPorts(at, container, hostPorts)
		if at.init {
			clear(hostPorts) // the API server compares only regular containers with one another
		}
		c.warnOfFeatureGates(at, container)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(container.volumeNames()))) {
			if !slices.ContainsFunc(t.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
				c.warnf(at.path(), "uses the volume %q, which the set lacks: pods without it are refused", name)
			}
		}
	}
	c.add(podspec.ValidateVolumes(t.Volumes, specPath.Child("volumes"))...)
}

// warnOfFeatureGates covers the fields that some Kubernetes releases refuse in a pod.
func (c *check) warnOfFeatureGates(at position, container *Container) {
	path := at.path()
	if !at.init && container.RestartPolicy != nil {
		c.warnf(path.Child("restartPolicy"), "Kubernetes 1.34 drops it, and older releases refuse every pod for it; a native sidecar belongs in initContainers")
	}
	if at.init && container.Native() && len(container.RestartPolicyRules) > 0 {
		c.warnf(path.Child("restartPolicyRules"), "on a native sidecar, Kubernetes 1.35 refuses every pod for them by default")
	}
	for i, variable := range container.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.FileKeyRef != nil {
			c.warnf(path.Child("env").Index(i).Child("valueFrom", "fileKeyRef"), "every pod is refused without the feature gate EnvFiles, which is on from Kubernetes 1.35")
		}
	}
}

func (c *check) hasUnknownBelow(path *field.Path) bool {
	return slices.ContainsFunc(c.unknown, func(f unknownField) bool {
		return inSpec(f.path[:len(f.path)-1]).String() == path.String()
	})
}

// checkHostPorts notes a container's host ports in taken. Twins would both claim theirs.
func (c *check) checkHostPorts(at position, container *Container, taken map[string]bool) {
	for i, port := range container.Ports {
		if port.HostPort == 0 {
			continue
		}
		path := at.path().Child("ports").Index(i).Child("hostPort")
		c.unique(path, fmt.Sprintf("%s:%d/%s", port.HostIP, port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)), taken)
		if !at.init && container.Hot() {
			c.invalid(path, port.HostPort, "cannot be held by both twins of "+container.Name+": remove it, or use ColdUpgrade")
		}
	}
}

var errNoContainers = field.Required(specPath.Child("containers"), "give at least one container or init container")

func (c *Container) namesInPod(at position) []string {
	if !c.hasTwins(at) {
		return []string{c.Name}
	}
	first, second := Twins(c.Name)
	return []string{first, second}
}

// checkSidecar covers the fields that a pod's container does not have.
func (c *check) checkSidecar(at position, s *Container) {
	path := at.path()
	oneOf(c, path.Child("podInjectPolicy"), s.PodInjectPolicy, beforeApp, afterApp)
	oneOf(c, path.Child("shareVolumePolicy", "type"), s.ShareVolumePolicy.Type, shareEnabled, shareDisabled)
	if p := s.ShareVolumeDevicePolicy; p != nil && !slices.Contains([]string{"", shareEnabled, shareDisabled}, p.Type) {
		c.warnf(path.Child("shareVolumeDevicePolicy", "type"), "%q acts as disabled; the other value is enabled", p.Type)
	}
	c.checkUpgrade(at, s)
	for i, transfer := range s.TransferEnv {
		c.checkTransfer(path.Child("transferEnv").Index(i), transfer)
	}
	if s.ResourcesPolicy != nil {
		c.checkResourcesPolicy(at, s)
	}
}

func (c *check) checkUpgrade(at position, s *Container) {
	path, empty := at.path().Child("upgradeStrategy"), s.UpgradeStrategy.HotUpgradeEmptyImage
	oneOf(c, path.Child("upgradeType"), s.UpgradeStrategy.UpgradeType, ColdUpgrade, HotUpgrade)
	switch {
	case !s.Hot():
	case !s.hasTwins(at):
		c.warnf(path.Child("upgradeType"), "HotUpgrade has no effect on an init container without restartPolicy Always")
	case strings.TrimSpace(empty) == "":
		c.add(field.Required(path.Child("hotUpgradeEmptyImage"), "the idle twin of "+s.Name+" needs an image"))
	case empty == s.Image:
		c.invalid(path.Child("hotUpgradeEmptyImage"), empty, "must differ from the image of "+s.Name)
	case len(s.Name)+len("-1") > validation.DNS1123LabelMaxLength:
		c.invalid(at.path().Child("name"), s.Name, "must be at most 61 characters, since its twins add -1 and -2")
	}
}

func (c *check) checkTransfer(path *field.Path, t TransferEnv) {
	switch from := t.SourceContainerNameFrom; {
	case from == nil:
		if t.SourceContainerName == "" {
			c.warnf(path, "copies nothing: give sourceContainerName or sourceContainerNameFrom")
		}
	case from.FieldRef == nil:
		c.add(field.Required(path.Child("sourceContainerNameFrom", "fieldRef"), "name a label or an annotation of the pod"))
	default:
		if _, key, ok := podspec.MetadataField(from.FieldRef.FieldPath); !ok || key == "" {
			c.invalid(path.Child("sourceContainerNameFrom", "fieldRef", "fieldPath"), from.FieldRef.FieldPath,
				"must be metadata.labels['KEY'] or metadata.annotations['KEY']")
		}
	}
}

func (c *check) checkResourcesPolicy(at position, s *Container) {
	path, policy := at.path().Child("resourcesPolicy"), s.ResourcesPolicy
	if len(s.Resources.Limits)+len(s.Resources.Requests) > 0 {
		c.add(field.Forbidden(path, "cannot be combined with resources: use one of them"))
	}
	if at.init && !s.Native() {
		c.add(field.Forbidden(path, "an init container can have one only with restartPolicy Always"))
	}
	oneOf(c, path.Child("targetContainersMode"), policy.TargetContainersMode, modeSum, modeMax)
	compiled, errs := policy.compile(path)
	c.add(errs...)
	if policy.ResourcesExpr == (ResourcesExpr{}) {
		c.add(field.Required(path.Child("resourcesExpr"), "give limits, requests or both"))
	} else if len(compiled.formulas)+len(errs) == 0 {
		c.warnf(path.Child("resourcesExpr"), "computes nothing: give cpu or memory")
	}
	for _, f := range compiled.formulas {
		if err := f.expr.CheckTypes(); err != nil {
			c.invalid(f.path(path), f.text, err.Error())
		} else if _, err := f.expr.Eval(resource.Quantity{}); errors.Is(err, sizing.ErrDivisionByZero) {
			c.warnf(f.path(path), "%v, so pods will be refused", err)
		}
	}
}
