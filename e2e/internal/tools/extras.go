package tools

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// condaPackages names the packages of the programs that have none of their own name.
var condaPackages = map[string]string{"helm": "kubernetes-helm"}

// Extra returns a program from PATH, or else from conda-forge.
func Extra(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return filepath.Abs(path)
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", fmt.Errorf("this test needs %s on PATH; install it, or micromamba to have it fetched", name)
	}
	prefix, err := cached(name, func(prefix string) error {
		fmt.Fprintf(os.Stderr, "Fetching %s from conda-forge into %s\n", name, prefix)
		_, err := Run("", "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", cmp.Or(condaPackages[name], name))
		return err
	})
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(prefix, "bin", name))
}

// Promtool returns promtool from PATH. conda-forge's Prometheus comes without it.
func Promtool() (string, error) {
	path, err := exec.LookPath("promtool")
	if err != nil {
		return "", fmt.Errorf("install Debian's or Homebrew's package prometheus, or unpack a Prometheus release onto PATH: %w", err)
	}
	return path, nil
}
