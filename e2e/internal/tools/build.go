package tools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// binaryVariable names a Graft binary to test in place of a fresh build.
const binaryVariable = "GRAFT_E2E_BINARY"

// Root returns the checkout that holds the working directory.
var Root = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside a checkout of Graft")
})

// Graft builds the checkout, once, and returns the binary.
var Graft = sync.OnceValues(func() (string, error) {
	if binary := os.Getenv(binaryVariable); binary != "" {
		return filepath.Abs(binary)
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	if err := visitSources(root); err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "e2e", "graft")
	_, err = Run(root, "go", "build", "-ldflags=-s -w", "-o", binary, ".")
	return binary, err
})

// visitSources lists every source folder. That is how `go test` learns that a
// cached result depends on files which only a child process reads.
func visitSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if path == filepath.Join(root, ".git") && entry.IsDir() || path == filepath.Join(root, "bin") {
			return filepath.SkipDir
		}
		return err
	})
}

// fromSource builds the tool dependencies of the module in e2e/controlplane/.
func fromSource(names []string) (Paths, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	module := filepath.Join(root, "e2e", "controlplane")
	version, err := Run(module, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return nil, err
	}
	paths := Paths{}
	for _, name := range names {
		pkg := "k8s.io/kubernetes/cmd/" + name
		if name == "etcd" {
			pkg = "go.etcd.io/etcd/server/v3"
		}
		folder, err := cached(filepath.Join("source-"+version, name), func(folder string) error {
			fmt.Fprintf(os.Stderr, "Building %s into %s, once. A whole control plane takes about 14 CPU minutes.\n", name, folder)
			defer showProgress(name)()
			_, err := Run(module, "go", "build", "-ldflags", versionFlags(version), "-o", filepath.Join(folder, name), pkg)
			return err
		})
		if err != nil {
			return nil, err
		}
		paths[name] = filepath.Join(folder, name)
	}
	return paths, nil
}

// showProgress prints a line twice a minute until stop is called, so that a long build does not look hung.
func showProgress(name string) (stop func()) {
	began, ticker, done := time.Now(), time.NewTicker(30*time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				fmt.Fprintf(os.Stderr, "Still building %s, after %s.\n", name, time.Since(began).Round(time.Second))
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// versionFlags stamps a Kubernetes release, which otherwise calls itself v0.0.0.
func versionFlags(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	flags := "-s -w"
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", pkg, version, major, minor)
	}
	return flags
}

// Run runs a program in dir and returns its output, trimmed. An error holds all that it printed.
func Run(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
