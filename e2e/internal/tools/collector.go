package tools

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Collector builds the OpenTelemetry Collector in e2e/collector/, once for each version of that module.
func Collector() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	module, version := filepath.Join(root, "e2e", "collector"), sha256.New()
	for _, name := range []string{"go.mod", "main.go"} {
		source, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		version.Write(source)
	}
	folder, err := cached(fmt.Sprintf("collector-%.6x", version.Sum(nil)), func(folder string) error {
		fmt.Fprintf(os.Stderr, "Building the Collector into %s, once. It takes about 3 CPU minutes.\n", folder)
		defer showProgress("the Collector")()
		// Its image has no C library.
		_, err := Run(module, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(folder, "collector"), ".")
		return err
	})
	return filepath.Join(folder, "collector"), err
}
