package admission

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Denial is the user's mistake. It denies the request whatever the webhook's
// failure policy. Every other error is our fault, and leaves that to the policy.
type Denial struct {
	message string
}

func (d *Denial) Error() string { return d.message }

// Denyf denies a request. Start with the field's path and end with the fix.
func Denyf(format string, args ...any) error {
	return &Denial{message: fmt.Sprintf("%.16384s", fmt.Sprintf(format, args...))}
}

// Deny denies a request for all of errs. With none it returns nil.
func Deny(errs field.ErrorList) error {
	const maxListed = 50
	if len(errs) == 0 {
		return nil
	}
	var listed []string
	for _, err := range errs[:min(len(errs), maxListed)] {
		listed = append(listed, err.Error())
	}
	if len(errs) > maxListed {
		listed = append(listed, fmt.Sprintf("and %d more", len(errs)-maxListed))
	}
	return Denyf("%s", strings.Join(listed, "; "))
}
