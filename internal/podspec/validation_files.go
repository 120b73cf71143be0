package podspec

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// This file checks the volumes whose files the kubelet writes.

func (v *validator) validateMode(path *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		v.invalid(path, *mode, "must be from 0 to 0777 in octal, which is 511")
	}
}

// validateFile checks one file that a volume writes. Its name must not be in taken,
// which is nil unless the volume is projected.
func (v *validator) validateFile(path *field.Path, name string, mode *int32, taken map[string]bool) {
	at := path.Child("path")
	v.required(at, name)
	if strings.HasPrefix(name, "..") {
		v.invalid(at, name, "must not start with '..'")
	} else {
		v.validateSubPath(at, name)
	}
	if taken != nil {
		v.unique(at, name, taken)
	}
	v.validateMode(path.Child("mode"), mode)
}

func (v *validator) validateKeyFiles(path *field.Path, items []corev1.KeyToPath, taken map[string]bool) {
	for i, item := range items {
		at := path.Child("items").Index(i)
		v.required(at.Child("key"), item.Key)
		v.validateFile(at, item.Path, item.Mode, taken)
	}
}

func (v *validator) validateDownwardFiles(path *field.Path, items []corev1.DownwardAPIVolumeFile, taken map[string]bool) {
	for i, item := range items {
		at := path.Child("items").Index(i)
		v.validateFile(at, item.Path, item.Mode, taken)
		v.exactlyOne(at, corev1.EnvVarSource{FieldRef: item.FieldRef, ResourceFieldRef: item.ResourceFieldRef}, "of fieldRef and resourceFieldRef")
		v.validateFieldRef(at.Child("fieldRef"), item.FieldRef, fileFieldPaths)
		if ref := item.ResourceFieldRef; ref != nil {
			v.required(at.Child("resourceFieldRef", "containerName"), ref.ContainerName)
			v.validateResourceRef(at.Child("resourceFieldRef"), ref)
		}
	}
}

func (v *validator) validateProjected(path *field.Path, volume *corev1.ProjectedVolumeSource) {
	v.validateMode(path.Child("defaultMode"), volume.DefaultMode)
	taken := map[string]bool{}
	for i, source := range volume.Sources {
		at := path.Child("sources").Index(i)
		v.atMostOne(at, source, "source, such as secret or configMap")
		switch {
		case source.Secret != nil:
			v.required(at.Child("secret", "name"), source.Secret.Name)
			v.validateKeyFiles(at.Child("secret"), source.Secret.Items, taken)
		case source.ConfigMap != nil:
			v.required(at.Child("configMap", "name"), source.ConfigMap.Name)
			v.validateKeyFiles(at.Child("configMap"), source.ConfigMap.Items, taken)
		case source.DownwardAPI != nil:
			v.validateDownwardFiles(at.Child("downwardAPI"), source.DownwardAPI.Items, taken)
		case source.ServiceAccountToken != nil:
			v.validateToken(at.Child("serviceAccountToken"), source.ServiceAccountToken)
		}
	}
}

func (v *validator) validateToken(path *field.Path, token *corev1.ServiceAccountTokenProjection) {
	v.validateFile(path, token.Path, nil, nil)
	if seconds := token.ExpirationSeconds; seconds != nil && (*seconds < 600 || *seconds > 1<<32) {
		v.invalid(path.Child("expirationSeconds"), *seconds, "must be from 600 to 2^32")
	}
}
