package repocheck

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/graft/graft/"

// features may not import one another, nor admission.
var features = []string{"internal/sidecar", "internal/tracing", "internal/pool", "internal/otel", "internal/podstate", "internal/daemonset"}

// layers lists every package from the top down, as docs/architecture.md does. A
// package may import its own subpackages, and the layers below its own.
var layers = [][]string{
	{".", "internal/release", "internal/repocheck"},
	{"internal/cli"},
	{"internal/switchover"},
	{"internal/preview"},
	{"mutate", "validate", "internal/manifest"},
	{"internal/registry"},
	features,
	// The server is below the features, so that it cannot import one.
	{"handler", "internal/guard", "internal/install"},
	{"internal/admission", "internal/feature", "internal/tenancy", "tlsutil"},
	{"internal/kube", "internal/podspec", "internal/strategic"},
	{"internal/jsondoc", "internal/message"},
}

var (
	withoutIO = []string{"internal/podspec", "internal/jsondoc", "internal/strategic"}
	ioImports = []string{"os", "os/exec", "net/http", "io/fs", "syscall", "log", "log/slog"}
)

// layerOf returns the listed package that pkg is, or is inside, and its depth.
func layerOf(pkg string) (listed string, depth int) {
	for depth, layer := range layers {
		for _, listed := range layer {
			if pkg == listed || strings.HasPrefix(pkg, listed+"/") {
				return listed, depth
			}
		}
	}
	return "", -1
}

// brokenRule returns the rule that forbids pkg to import path, or "".
func brokenRule(pkg, path string) string {
	from, fromDepth := layerOf(pkg)
	imported, ours := strings.CutPrefix(path, module)
	to, toDepth := layerOf(imported)
	switch {
	case slices.Contains(withoutIO, from) && slices.Contains(ioImports, path):
		return "this package does no I/O"
	case !ours || from == to:
		return ""
	case slices.Contains(features, from) && slices.Contains(features, to):
		return "no feature imports another"
	case slices.Contains(features, from) && (to == "internal/admission" || to == "handler"):
		return "what reads a request belongs in mutate/ or validate/"
	case toDepth <= fromDepth:
		return "imports point down"
	}
	return ""
}

func TestImportRules(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir == "e2e" || entry.Name() == "testdata" || dir != "." && dir[0] == '.' {
			return fs.SkipDir
		}
		pkg, err := build.ImportDir(dir, 0)
		if len(pkg.GoFiles) == 0 {
			return nil
		}
		if _, depth := layerOf(dir); depth < 0 {
			t.Errorf("add %s to the layers here and in docs/architecture.md", dir)
		}
		for _, path := range pkg.Imports {
			if rule := brokenRule(dir, path); rule != "" {
				t.Errorf("%s imports %s, but %s", dir, path, rule)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportRulesCatchEachBreak(t *testing.T) {
	for _, c := range [][2]string{
		{"internal/kube", module + "internal/registry"},
		{"internal/tracing", module + "internal/sidecar/sizing"},
		{"internal/sidecar/rollout", module + "internal/admission"},
		{"handler", module + "internal/pool/api"},
		{"internal/podspec", module + "internal/kube"},
		{"internal/jsondoc", "os"},
		{"mutate", module + "e2e/internal/api"},
	} {
		if brokenRule(c[0], c[1]) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}

func TestTheRootHoldsOnlyMain(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	files = slices.DeleteFunc(files, func(name string) bool { return name == "main_test.go" })
	if !slices.Equal(files, []string{"main.go"}) {
		t.Errorf("the root holds %v; commands belong in internal/cli", files)
	}
}
