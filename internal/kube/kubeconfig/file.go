package kubeconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// file is the part of a kubeconfig file that a client needs.
type file struct {
	CurrentContext string `json:"current-context"`
	Clusters       []struct {
		Name    string  `json:"name"`
		Cluster cluster `json:"cluster"`
	} `json:"clusters"`
	Users []struct {
		Name string `json:"name"`
		User user   `json:"user"`
	} `json:"users"`
	Contexts []struct {
		Name    string       `json:"name"`
		Context contextEntry `json:"context"`
	} `json:"contexts"`
}

// A contextEntry is one of a kubeconfig file's contexts.
type contextEntry struct {
	Cluster   string `json:"cluster"`
	User      string `json:"user"`
	Namespace string `json:"namespace"`
}

type cluster struct {
	Server             string `json:"server"`
	TLSServerName      string `json:"tls-server-name,omitempty"`
	Insecure           bool   `json:"insecure-skip-tls-verify,omitempty"`
	CAFile             string `json:"certificate-authority,omitempty"`
	CAData             []byte `json:"certificate-authority-data,omitempty"`
	ProxyURL           string `json:"proxy-url,omitempty"`
	DisableCompression bool   `json:"disable-compression,omitempty"`
	Extensions         []struct {
		Name      string          `json:"name"`
		Extension json.RawMessage `json:"extension"`
	} `json:"extensions,omitempty"`
}

type user struct {
	CertFile     string              `json:"client-certificate"`
	CertData     []byte              `json:"client-certificate-data"`
	KeyFile      string              `json:"client-key"`
	KeyData      []byte              `json:"client-key-data"`
	Token        string              `json:"token"`
	TokenFile    string              `json:"tokenFile"`
	Username     string              `json:"username"`
	Password     string              `json:"password"`
	As           string              `json:"as"`
	AsUID        string              `json:"as-uid"`
	AsGroups     []string            `json:"as-groups"`
	AsExtra      map[string][]string `json:"as-user-extra"`
	Exec         *plugin             `json:"exec"`
	AuthProvider *struct {
		Name string `json:"name"`
	} `json:"auth-provider"`
}

// merged holds several files; the first to define a name or a current context wins.
type merged struct {
	paths    []string
	current  string
	clusters map[string]cluster
	users    map[string]user
	contexts map[string]contextEntry
}

// readFiles merges the files that kubectl would read. Only an explicit one must exist.
func readFiles(explicit string) (*merged, error) {
	m := &merged{clusters: map[string]cluster{}, users: map[string]user{}, contexts: map[string]contextEntry{}}
	candidates := searchPath(explicit)
	for _, path := range candidates {
		err := m.add(path)
		if errors.Is(err, fs.ErrNotExist) && explicit == "" {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read kubeconfig %s: %w", path, err)
		}
	}
	if len(m.paths) == 0 {
		return nil, fmt.Errorf("%w at %s; set KUBECONFIG or pass --kubeconfig", ErrNotFound, strings.Join(candidates, " or "))
	}
	return m, nil
}

func searchPath(explicit string) []string {
	if explicit != "" {
		return []string{explicit}
	}
	if list := os.Getenv("KUBECONFIG"); list != "" {
		return slices.DeleteFunc(filepath.SplitList(list), func(path string) bool { return path == "" })
	}
	home, err := os.UserHomeDir()
	if err != nil {
		home = "~"
	}
	return []string{filepath.Join(home, ".kube", "config")}
}

func (m *merged) add(path string) error {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	var f file
	if err := yaml.Unmarshal(data, &f); err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	m.paths = append(m.paths, path)
	m.current = cmp.Or(m.current, f.CurrentContext)
	for _, c := range f.Clusters {
		resolvePaths(dir, &c.Cluster.CAFile)
		keepFirst(m.clusters, c.Name, c.Cluster)
	}
	for _, u := range f.Users {
		resolvePaths(dir, &u.User.CertFile, &u.User.KeyFile, &u.User.TokenFile)
		// A bare command name is looked up in PATH.
		if p := u.User.Exec; p != nil && filepath.Base(p.Command) != p.Command {
			resolvePaths(dir, &p.Command)
		}
		keepFirst(m.users, u.Name, u.User)
	}
	for _, c := range f.Contexts {
		keepFirst(m.contexts, c.Name, c.Context)
	}
	return nil
}

// resolvePaths makes paths relative to the directory of the file that names them.
func resolvePaths(dir string, paths ...*string) {
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
}

func keepFirst[T any](m map[string]T, name string, value T) {
	if _, ok := m[name]; !ok {
		m[name] = value
	}
}
