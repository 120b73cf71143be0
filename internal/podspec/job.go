package podspec

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// A Job has the fields of a batch/v1 Job that Graft reads or writes. Importing
// the real type would add its package, and those that it imports, to the binary.
type Job struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              JobSpec     `json:"spec"`
	Status            jsondoc.Raw `json:"status,omitempty"`
}

// A JobSpec is the spec of a Job.
type JobSpec struct {
	ActiveDeadlineSeconds   int64                  `json:"activeDeadlineSeconds"`
	BackoffLimit            int32                  `json:"backoffLimit"`
	TTLSecondsAfterFinished int32                  `json:"ttlSecondsAfterFinished"`
	Template                corev1.PodTemplateSpec `json:"template"`
}

// A CronJob has the fields of a batch/v1 CronJob that lead to its pod template.
type CronJob struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		JobTemplate Job `json:"jobTemplate"`
	} `json:"spec"`
	Status jsondoc.Raw `json:"status,omitempty"`
}
