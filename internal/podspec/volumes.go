package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// SameVolume reports whether two volumes are equal once the API server has given them its defaults.
func SameVolume(a, b corev1.Volume) bool {
	return equality.Semantic.DeepEqual(DefaultedVolume(a), DefaultedVolume(b))
}

// DefaultedVolume returns a copy with the defaults of DefaultVolume, and with those that feed no hash.
func DefaultedVolume(original corev1.Volume) *corev1.Volume {
	v := original.DeepCopy()
	DefaultVolume(&v.VolumeSource)
	switch {
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.PodCertificate != nil {
				Fill(&source.PodCertificate.MaxExpirationSeconds, new(int32(86400)))
			}
		}
	case v.Image != nil:
		Fill(&v.Image.PullPolicy, PullPolicy(v.Image.Reference))
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		claim := &v.Ephemeral.VolumeClaimTemplate.Spec
		Fill(&claim.VolumeMode, new(corev1.PersistentVolumeFilesystem))
		RoundUp(claim.Resources.Limits)
		RoundUp(claim.Resources.Requests)
	default:
		defaultDisk(v)
	}
	return v
}

func defaultDisk(v *corev1.Volume) {
	switch {
	case v.ISCSI != nil:
		Fill(&v.ISCSI.ISCSIInterface, "default")
	case v.RBD != nil:
		Fill(&v.RBD.RBDPool, "rbd")
		Fill(&v.RBD.RadosUser, "admin")
		Fill(&v.RBD.Keyring, "/etc/ceph/keyring")
	case v.ScaleIO != nil:
		Fill(&v.ScaleIO.StorageMode, "ThinProvisioned")
		Fill(&v.ScaleIO.FSType, "xfs")
	case v.AzureDisk != nil:
		Fill(&v.AzureDisk.CachingMode, new(corev1.AzureDataDiskCachingReadWrite))
		Fill(&v.AzureDisk.Kind, new(corev1.AzureSharedBlobDisk))
		Fill(&v.AzureDisk.FSType, new("ext4"))
		Fill(&v.AzureDisk.ReadOnly, new(false))
	}
}
