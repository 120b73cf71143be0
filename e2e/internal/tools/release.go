package tools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// ReleasedCommit is the release that the working tree must be able to take over from.
const ReleasedCommit = "e01061e7f39598f9371671e2f974ef3f93229064"

// ErrNoHistory means that the checkout lacks ReleasedCommit, as a shallow clone or an archive does.
var ErrNoHistory = errors.New("this checkout has no git history back to " + ReleasedCommit)

// Release returns a folder that holds the source of ReleasedCommit, deploy/
// included, and its binary under the name "graft". It is built once for each user.
var Release = sync.OnceValues(func() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	if _, err := Run(root, "git", "cat-file", "-e", ReleasedCommit); err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoHistory, err)
	}
	return cached("release-"+ReleasedCommit, func(folder string) error {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
		archive := filepath.Join(folder, "source.tar")
		if _, err := Run(root, "git", "archive", "--output", archive, ReleasedCommit); err != nil {
			return err
		}
		if _, err := Run(folder, "tar", "-xf", archive); err != nil {
			return err
		}
		_, err := Run(folder, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "graft", ".")
		return err
	})
})
