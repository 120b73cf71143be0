package install

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/tlsutil"
)

const (
	secretName  = "graft-ca"
	emptySecret = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"graft-ca","labels":{"app.kubernetes.io/name":"graft"}}}`
	// rotateAnnotation asks for a rotation. Its value is the pause between the
	// steps, and it is removed with the last one.
	rotateAnnotation = "graft.dev/rotate"

	defaultPause = 5 * time.Minute
	// A replica needs about a second to switch certificates.
	minPause = 3 * time.Second
)

// A secret is the Secret that holds the CA.
type secret struct {
	uid       types.UID
	version   string
	authority tlsutil.Authority
	// parseErr says why it holds no authority.
	parseErr error
	// rotate is the value of rotateAnnotation, or nil.
	rotate *string
}

func decodeSecret(_ kube.Key, obj *jsondoc.Value) (*secret, bool) {
	s := &secret{uid: types.UID(obj.Get("metadata", "uid").Str()), version: kube.ResourceVersionOf(obj)}
	if rotate := obj.Get("metadata", "annotations", rotateAnnotation); rotate.Present() {
		s.rotate = new(rotate.Str())
	}
	var data map[string][]byte
	if s.parseErr = obj.Get("data").Decode(&data); s.parseErr == nil {
		s.authority, s.parseErr = tlsutil.ParseAuthority(data)
	}
	return s, true
}

// pause returns how long each step of a rotation lasts. With an error, it is the default.
func (s *secret) pause() (time.Duration, error) {
	if s.rotate == nil {
		return defaultPause, nil
	}
	pause, err := time.ParseDuration(*s.rotate)
	if err != nil || pause < minPause {
		return defaultPause, fmt.Errorf("annotation %s: %.40q is not a duration of at least %s, such as 1m; rotating with pauses of %s",
			rotateAnnotation, *s.rotate, minPause, defaultPause)
	}
	return pause, nil
}

// nextAuthority returns what should be written to the Secret, and why. The
// reason is empty if nothing should. remembered is the last authority that it held.
func nextAuthority(stored *secret, remembered tlsutil.Authority, now time.Time, settled bool) (tlsutil.Authority, string, error) {
	if stored.parseErr == nil || remembered.Signer == nil {
		return stored.authority.Advance(now, tlsutil.Progress{Requested: stored.rotate != nil, Settled: settled})
	}
	// Putting the CA back fails no request. Whoever emptied the Secret may have
	// wanted rid of it, though, so it is rotated out.
	next, _, err := remembered.Advance(now, tlsutil.Progress{Requested: true})
	return next, "the Secret had lost the CA, which is put back and rotated", err
}

// patchTo returns a merge patch that stores next, unless the Secret has changed meanwhile.
func (s *secret) patchTo(next tlsutil.Authority) jsondoc.Raw {
	patch := kube.PatchAt(s.version)
	if s.rotate != nil && !next.Rotating() {
		patch.Set(jsondoc.Path{"metadata", "annotations", rotateAnnotation}, jsondoc.Raw("null"))
	}
	patch.Set(jsondoc.Path{"data"}, jsondoc.Encode(next.Data()))
	return patch.Raw()
}
