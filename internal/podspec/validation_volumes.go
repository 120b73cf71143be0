package podspec

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// ValidateVolumes returns the errors for which the API server would refuse
// every pod that holds the volumes. A volume with no source is an emptyDir.
func ValidateVolumes(volumes []corev1.Volume, path *field.Path) field.ErrorList {
	v := &validator{}
	names := map[string]bool{}
	for i := range volumes {
		at, volume := path.Index(i), &volumes[i]
		v.validateName(at.Child("name"), volume.Name)
		v.unique(at.Child("name"), volume.Name, names)
		v.atMostOne(at, volume.VolumeSource, "source, such as emptyDir or configMap")
		v.validateRequiredFields(at, &volume.VolumeSource)
		v.validateVolumeSource(at, &volume.VolumeSource)
	}
	return v.errs
}

// requiredVolumeFields lists the fields that each kind of volume source must have.
var requiredVolumeFields = map[string][]string{
	"awsElasticBlockStore":  {"volumeID"},
	"azureDisk":             {"diskName", "diskURI"},
	"azureFile":             {"secretName", "shareName"},
	"cephfs":                {"monitors"},
	"cinder":                {"volumeID"},
	"configMap":             {"name"},
	"csi":                   {"driver"},
	"flexVolume":            {"driver"},
	"gcePersistentDisk":     {"pdName"},
	"gitRepo":               {"repository"},
	"glusterfs":             {"endpoints", "path"},
	"hostPath":              {"path"},
	"image":                 {"reference"},
	"iscsi":                 {"targetPortal", "iqn"},
	"nfs":                   {"server"},
	"persistentVolumeClaim": {"claimName"},
	"photonPersistentDisk":  {"pdID"},
	"portworxVolume":        {"volumeID"},
	"quobyte":               {"registry", "volume"},
	"rbd":                   {"monitors", "image"},
	"scaleIO":               {"gateway", "system", "volumeName"},
	"secret":                {"secretName"},
	"storageos":             {"volumeName"},
	"vsphereVolume":         {"volumePath"},
}

func (v *validator) validateRequiredFields(path *field.Path, source *corev1.VolumeSource) {
	for kind, fields := range jsondoc.Encode(source).Value().Members() {
		for _, name := range requiredVolumeFields[kind] {
			if value := fields.Get(name); len(value.Text()) == 0 && len(value.Items()) == 0 {
				v.add(field.Required(path.Child(kind, name), ""))
			}
		}
	}
}

func (v *validator) validateVolumeSource(path *field.Path, source *corev1.VolumeSource) {
	switch {
	case source.HostPath != nil:
		v.invalid(path.Child("hostPath", "path"), source.HostPath.Path, backsteps(source.HostPath.Path)...)
		if source.HostPath.Type != nil {
			oneOf(v, path.Child("hostPath", "type"), *source.HostPath.Type, corev1.HostPathDirectoryOrCreate, corev1.HostPathDirectory,
				corev1.HostPathFileOrCreate, corev1.HostPathFile, corev1.HostPathSocket, corev1.HostPathCharDev, corev1.HostPathBlockDev)
		}
	case source.EmptyDir != nil && source.EmptyDir.SizeLimit != nil && source.EmptyDir.SizeLimit.Sign() < 0:
		v.invalid(path.Child("emptyDir", "sizeLimit"), source.EmptyDir.SizeLimit.String(), "must not be negative")
	case source.ConfigMap != nil:
		v.validateMode(path.Child("configMap", "defaultMode"), source.ConfigMap.DefaultMode)
		v.validateKeyFiles(path.Child("configMap"), source.ConfigMap.Items, nil)
	case source.Secret != nil:
		v.validateMode(path.Child("secret", "defaultMode"), source.Secret.DefaultMode)
		v.validateKeyFiles(path.Child("secret"), source.Secret.Items, nil)
	case source.DownwardAPI != nil:
		v.validateMode(path.Child("downwardAPI", "defaultMode"), source.DownwardAPI.DefaultMode)
		v.validateDownwardFiles(path.Child("downwardAPI"), source.DownwardAPI.Items, nil)
	case source.Projected != nil:
		v.validateProjected(path.Child("projected"), source.Projected)
	case source.Ephemeral != nil:
		v.validateClaimTemplate(path.Child("ephemeral", "volumeClaimTemplate"), source.Ephemeral.VolumeClaimTemplate)
	case source.NFS != nil && !strings.HasPrefix(source.NFS.Path, "/"):
		v.invalid(path.Child("nfs", "path"), source.NFS.Path, "must be an absolute path")
	case source.CSI != nil:
		v.validateCSI(path.Child("csi"), source.CSI)
	case source.ISCSI != nil:
		v.validateISCSI(path.Child("iscsi"), source.ISCSI)
	case source.FC != nil:
		v.validateFibreChannel(path.Child("fc"), source.FC)
	case source.Image != nil:
		oneOf(v, path.Child("image", "pullPolicy"), source.Image.PullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	}
}

func (v *validator) validateCSI(path *field.Path, source *corev1.CSIVolumeSource) {
	if name := source.Driver; name != "" && (len(name) > 63 || len(validation.IsDNS1123Subdomain(strings.ToLower(name))) > 0) {
		v.invalid(path.Child("driver"), name, "must be a domain name of at most 63 characters")
	}
	if ref := source.NodePublishSecretRef; ref != nil {
		v.validateText(path.Child("nodePublishSecretRef", "name"), ref.Name, validation.IsDNS1123Subdomain)
	}
}

// iscsiName matches the three forms of an iSCSI target's or initiator's name.
var iscsiName = regexp.MustCompile(`^(iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$`)

func (v *validator) validateISCSI(path *field.Path, source *corev1.ISCSIVolumeSource) {
	const forms = "must be an iSCSI name that starts with iqn, eui or naa, such as iqn.2001-04.com.example:disk"
	if source.IQN != "" && !iscsiName.MatchString(source.IQN) {
		v.invalid(path.Child("iqn"), source.IQN, forms)
	}
	if name := source.InitiatorName; name != nil && !iscsiName.MatchString(*name) {
		v.invalid(path.Child("initiatorName"), *name, forms)
	}
	v.invalid(path.Child("lun"), source.Lun, validation.IsInRange(int(source.Lun), 0, 255)...)
	if (source.DiscoveryCHAPAuth || source.SessionCHAPAuth) && source.SecretRef == nil {
		v.add(field.Required(path.Child("secretRef"), "CHAP needs one"))
	}
}

func (v *validator) validateFibreChannel(path *field.Path, source *corev1.FCVolumeSource) {
	switch byTarget := len(source.TargetWWNs) > 0; {
	case byTarget == (len(source.WWIDs) > 0):
		v.add(field.Required(path, "give one of targetWWNs and wwids"))
	case byTarget && source.Lun == nil:
		v.add(field.Required(path.Child("lun"), "targetWWNs needs one"))
	case byTarget:
		v.invalid(path.Child("lun"), *source.Lun, validation.IsInRange(int(*source.Lun), 0, 255)...)
	}
}

func (v *validator) validateClaimTemplate(path *field.Path, claim *corev1.PersistentVolumeClaimTemplate) {
	if claim == nil {
		v.add(field.Required(path, ""))
		return
	}
	v.add(metavalidation.ValidateLabels(claim.Labels, path.Child("metadata", "labels"))...)
	v.add(apivalidation.ValidateAnnotations(claim.Annotations, path.Child("metadata", "annotations"))...)
	if !equality.Semantic.DeepEqual(claim.ObjectMeta, metav1.ObjectMeta{Labels: claim.Labels, Annotations: claim.Annotations}) {
		v.add(field.Forbidden(path.Child("metadata"), "give only labels and annotations"))
	}
	v.validateClaimSpec(path.Child("spec"), &claim.Spec)
}

func (v *validator) validateClaimSpec(path *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	modes := path.Child("accessModes")
	if len(spec.AccessModes) == 0 {
		v.add(field.Required(modes, ""))
	}
	for i, mode := range spec.AccessModes {
		oneOfIfSet(v, modes.Index(i), &mode, corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod)
		if (mode == corev1.ReadWriteOncePod) != (spec.AccessModes[0] == corev1.ReadWriteOncePod) {
			v.add(field.Forbidden(modes.Index(i), "ReadWriteOncePod cannot be combined with another mode"))
		}
	}
	if size := spec.Resources.Requests.Storage(); size.Sign() <= 0 {
		v.invalid(path.Child("resources", "requests", "storage"), size.String(), "must be greater than 0")
	}
	oneOfIfSet(v, path.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeFilesystem, corev1.PersistentVolumeBlock)
	v.add(metavalidation.ValidateLabelSelector(spec.Selector, metavalidation.LabelSelectorValidationOptions{}, path.Child("selector"))...)
	if class := spec.StorageClassName; class != nil && *class != "" {
		v.invalid(path.Child("storageClassName"), *class, validation.IsDNS1123Subdomain(*class)...)
	}
	if from := spec.DataSource; from != nil {
		v.validateDataSource(path.Child("dataSource"), from.APIGroup, from.Kind, from.Name)
	}
	if from := spec.DataSourceRef; from != nil {
		v.validateDataSource(path.Child("dataSourceRef"), from.APIGroup, from.Kind, from.Name)
	}
}

func (v *validator) validateDataSource(path *field.Path, group *string, kind, name string) {
	v.required(path.Child("name"), name)
	v.required(path.Child("kind"), kind)
	if group == nil || *group == "" {
		oneOf(v, path.Child("kind"), kind, "PersistentVolumeClaim")
	} else {
		v.invalid(path.Child("apiGroup"), *group, validation.IsDNS1123Subdomain(*group)...)
	}
}
