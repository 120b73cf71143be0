package admission

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/message"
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
	for _, err := range errs {
		listed = append(listed, err.Error())
	}
	return Denyf("%s", message.List(listed, "; ", maxListed))
}
