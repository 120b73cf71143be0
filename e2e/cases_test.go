package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cases"
	"github.com/graft/graft/e2e/internal/cluster"
)

// casesVariable names a folder of cases, or of such folders, to use in place of testdata/cases.
const casesVariable = "GRAFT_E2E_CASES"

// TestCases plays testdata/cases. Folders run side by side, each on a control
// plane of its own, and a folder's cases one at a time.
func TestCases(t *testing.T) {
	t.Parallel()
	folders := map[string][]string{}
	for _, file := range caseFiles(t) {
		folder := filepath.Base(filepath.Dir(file))
		folders[folder] = append(folders[folder], file)
	}
	for folder, files := range folders {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			// A folder in which -run selects no case needs no control plane.
			var c *cluster.Cluster
			for _, file := range files {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(caseT *testing.T) {
					if c == nil {
						c = cluster.Start(t, cluster.Options{})
					}
					cases.New(caseT, c).PlayFile(file)
				})
			}
		})
	}
}

// TestCaseSyntax finds a misspelt option or a bad pattern without a control plane.
func TestCaseSyntax(t *testing.T) {
	for _, file := range caseFiles(t) {
		if err := cases.Validate(file); err != nil {
			t.Error(err)
		}
	}
}

func caseFiles(t *testing.T) (files []string) {
	t.Helper()
	root := cmp.Or(os.Getenv(casesVariable), "testdata/cases")
	err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".yaml" {
			files = append(files, path)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases in %s (%v)", root, err)
	}
	return files
}
