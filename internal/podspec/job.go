package podspec

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// A Job is a batch/v1 Job. Importing the real type would add its package, and
// those that it imports, to the binary.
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

	// Graft sets none of these. They let graft render find a misspelt or mistyped field.
	Parallelism          int32                 `json:"parallelism,omitempty"`
	Completions          int32                 `json:"completions,omitempty"`
	CompletionMode       string                `json:"completionMode,omitempty"`
	BackoffLimitPerIndex int32                 `json:"backoffLimitPerIndex,omitempty"`
	MaxFailedIndexes     int32                 `json:"maxFailedIndexes,omitempty"`
	Selector             *metav1.LabelSelector `json:"selector,omitempty"`
	ManualSelector       bool                  `json:"manualSelector,omitempty"`
	Suspend              bool                  `json:"suspend,omitempty"`
	PodReplacementPolicy string                `json:"podReplacementPolicy,omitempty"`
	ManagedBy            string                `json:"managedBy,omitempty"`
	PodFailurePolicy     jsondoc.Raw           `json:"podFailurePolicy,omitempty"`
	SuccessPolicy        jsondoc.Raw           `json:"successPolicy,omitempty"`
	Scheduling           jsondoc.Raw           `json:"scheduling,omitempty"`
}

// A CronJob is a batch/v1 CronJob, which Graft only reads.
type CronJob struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Schedule                   string `json:"schedule"`
		TimeZone                   string `json:"timeZone"`
		StartingDeadlineSeconds    int64  `json:"startingDeadlineSeconds"`
		ConcurrencyPolicy          string `json:"concurrencyPolicy"`
		Suspend                    bool   `json:"suspend"`
		JobTemplate                Job    `json:"jobTemplate"`
		SuccessfulJobsHistoryLimit int32  `json:"successfulJobsHistoryLimit"`
		FailedJobsHistoryLimit     int32  `json:"failedJobsHistoryLimit"`
	} `json:"spec"`
	Status jsondoc.Raw `json:"status,omitempty"`
}
