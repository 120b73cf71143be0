package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (v *validator) validateEnv(path *field.Path, container *corev1.Container) {
	for i, env := range container.Env {
		at := path.Child("env").Index(i)
		v.invalid(at.Child("name"), env.Name, validation.IsRelaxedEnvVarName(env.Name)...)
		if env.ValueFrom == nil {
			continue
		}
		if env.Value != "" {
			v.add(field.Forbidden(at.Child("valueFrom"), "cannot be combined with value"))
		}
		v.validateEnvSource(at.Child("valueFrom"), env.ValueFrom)
	}
	for i, from := range container.EnvFrom {
		v.validateEnvFrom(path.Child("envFrom").Index(i), from)
	}
}

func (v *validator) validateEnvFrom(path *field.Path, from corev1.EnvFromSource) {
	if from.Prefix != "" {
		v.invalid(path.Child("prefix"), from.Prefix, validation.IsRelaxedEnvVarName(from.Prefix)...)
		from.Prefix = ""
	}
	v.exactlyOne(path, from, "of configMapRef and secretRef")
	// Only here does the API server let a name end in a dash.
	if ref := from.ConfigMapRef; ref != nil {
		v.validateText(path.Child("configMapRef", "name"), strings.TrimSuffix(ref.Name, "-"), validation.IsDNS1123Subdomain)
	}
	if ref := from.SecretRef; ref != nil {
		v.validateText(path.Child("secretRef", "name"), strings.TrimSuffix(ref.Name, "-"), validation.IsDNS1123Subdomain)
	}
}

func (v *validator) validateEnvSource(path *field.Path, source *corev1.EnvVarSource) {
	v.exactlyOne(path, source, "source, such as fieldRef or secretKeyRef")
	v.validateFieldRef(path.Child("fieldRef"), source.FieldRef, envFieldPaths)
	v.validateResourceRef(path.Child("resourceFieldRef"), source.ResourceFieldRef)
	if ref := source.ConfigMapKeyRef; ref != nil {
		v.validateKeyRef(path.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := source.SecretKeyRef; ref != nil {
		v.validateKeyRef(path.Child("secretKeyRef"), ref.Name, ref.Key)
	}
}

func (v *validator) validateEnvFiles(path *field.Path, env []corev1.EnvVar, volumes []corev1.Volume) {
	for i, variable := range env {
		if variable.ValueFrom == nil || variable.ValueFrom.FileKeyRef == nil {
			continue
		}
		ref, at := variable.ValueFrom.FileKeyRef, path.Child("env").Index(i).Child("valueFrom", "fileKeyRef")
		v.validateText(at.Child("key"), ref.Key, validation.IsRelaxedEnvVarName)
		v.validateText(at.Child("path"), ref.Path, backsteps)
		v.validateName(at.Child("volumeName"), ref.VolumeName)
		if slices.ContainsFunc(volumes, func(volume corev1.Volume) bool {
			return volume.Name == ref.VolumeName && DefaultedVolume(volume).EmptyDir == nil
		}) {
			v.invalid(at.Child("volumeName"), ref.VolumeName, "must be an emptyDir volume")
		}
	}
}

func (v *validator) validateKeyRef(path *field.Path, name, key string) {
	v.validateText(path.Child("name"), name, validation.IsDNS1123Subdomain)
	v.validateText(path.Child("key"), key, validation.IsConfigMapKey)
}

// What the downward API offers to variables and to files, besides single labels and annotations.
var (
	envFieldPaths = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.host", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	fileFieldPaths = []string{"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"}
)

func (v *validator) validateFieldRef(path *field.Path, ref *corev1.ObjectFieldSelector, offered []string) {
	if ref == nil {
		return
	}
	oneOf(v, path.Child("apiVersion"), ref.APIVersion, "v1")
	section, key, subscripted := MetadataField(ref.FieldPath)
	if section == "annotations" {
		key = strings.ToLower(key)
	}
	if subscripted {
		v.invalid(path.Child("fieldPath"), ref.FieldPath, validation.IsQualifiedName(key)...)
	} else if !slices.Contains(offered, ref.FieldPath) {
		v.add(field.NotSupported(path.Child("fieldPath"), ref.FieldPath,
			slices.Concat(offered, []string{"metadata.labels['KEY']", "metadata.annotations['KEY']"})))
	}
}

func (v *validator) validateResourceRef(path *field.Path, ref *corev1.ResourceFieldSelector) {
	if ref == nil {
		return
	}
	list, name, _ := strings.Cut(ref.Resource, ".")
	if list != "limits" && list != "requests" || !isStandardResource(name) {
		v.invalid(path.Child("resource"), ref.Resource, "must be limits.NAME or requests.NAME, for "+standardResources)
	}
	if !ref.Divisor.IsZero() {
		oneOf(v, path.Child("divisor"), ref.Divisor.String(), divisors(name)...)
	}
}

// divisors lists the units in which the downward API can give a standard resource.
func divisors(name string) []string {
	if name == "cpu" {
		return []string{"1m", "1"}
	}
	return []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
}

// MetadataField splits metadata.labels['KEY'] or metadata.annotations['KEY'].
func MetadataField(fieldPath string) (section, key string, ok bool) {
	for _, section := range []string{"labels", "annotations"} {
		if rest, found := strings.CutPrefix(fieldPath, "metadata."+section+"['"); found {
			key, found = strings.CutSuffix(rest, "']")
			return section, key, found
		}
	}
	return "", "", false
}
