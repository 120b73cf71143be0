// Package tools finds or fetches the programs that end-to-end tests run.
package tools

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// Settings, read from the environment.
const (
	// folderVariable names a folder that holds the Kubernetes programs.
	folderVariable = "GRAFT_E2E_BIN"
	// versionVariable picks a Kubernetes version from conda-forge, such as 1.30,
	// or is "source" for the version that e2e/controlplane builds.
	versionVariable = "GRAFT_E2E_KUBERNETES"
)

const defaultVersion = "1.34"

// Paths maps a program's name to its file.
type Paths map[string]string

var controlPlane = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "etcd"}

// ControlPlane returns etcd, kubectl and the Kubernetes servers, all from one
// source: PATH if it has them all, else conda-forge, else a build from source.
var ControlPlane = sync.OnceValues(func() (Paths, error) { return find(controlPlane) })

// Kubelet returns the kubelet, from the same sources.
func Kubelet() (string, error) {
	paths, err := find(append(slices.Clone(controlPlane), "kubelet"))
	return paths["kubelet"], err
}

func find(names []string) (Paths, error) {
	if folder := os.Getenv(folderVariable); folder != "" {
		return inFolder(folder, names)
	}
	if version := os.Getenv(versionVariable); version == "source" {
		return fromSource(names)
	} else if version != "" {
		return fromConda(version, names)
	}
	if paths, ok := onPath(names); ok {
		return paths, nil
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		return fromConda(defaultVersion, names)
	}
	return fromSource(names)
}

func inFolder(folder string, names []string) (Paths, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	paths := Paths{}
	for _, name := range names {
		if paths[name], err = exec.LookPath(filepath.Join(folder, name)); err != nil {
			return nil, fmt.Errorf("%s is needed; set %s to a folder that has it: %w", name, folderVariable, err)
		}
	}
	return paths, nil
}

// onPath prefers the programs beside the first one, which share its version.
func onPath(names []string) (Paths, bool) {
	paths := Paths{}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, false
		}
		paths[name] = path
	}
	for _, name := range names {
		if sibling, err := exec.LookPath(filepath.Join(filepath.Dir(paths[names[0]]), name)); err == nil {
			paths[name] = sibling
		}
	}
	return paths, true
}

func fromConda(version string, names []string) (Paths, error) {
	prefix, err := cached("kubernetes-"+version, func(prefix string) error {
		fmt.Fprintf(os.Stderr, "Fetching Kubernetes %s from conda-forge into %s\n", version, prefix)
		packages := []string{"kubernetes-server=" + version, "kubernetes-client=" + version, "etcd"}
		_, err := Run("", "micromamba", append([]string{"create", "-y", "-q", "-p", prefix, "-c", "conda-forge"}, packages...)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return inFolder(filepath.Join(prefix, "bin"), names)
}

// cached returns a folder of the user's cache that fill has completed, once
// among all processes. A fill that was cut short starts afresh.
func cached(name string, fill func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "graft", name)
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(folder + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	stamp := filepath.Join(folder, "complete")
	if _, err := os.Stat(stamp); !errors.Is(err, os.ErrNotExist) {
		return folder, err
	}
	if err := os.RemoveAll(folder); err != nil {
		return "", err
	}
	if err := fill(folder); err != nil {
		return "", err
	}
	return folder, os.WriteFile(stamp, nil, 0o644)
}
