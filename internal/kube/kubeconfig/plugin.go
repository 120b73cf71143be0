package kubeconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	pluginGroup     = "client.authentication.k8s.io"
	pluginExtension = pluginGroup + "/exec"
)

// A plugin is a program that prints an ExecCredential.
type plugin struct {
	APIVersion string   `json:"apiVersion"`
	Command    string   `json:"command"`
	Args       []string `json:"args"`
	Env        []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
	InstallHint        string `json:"installHint"`
	ProvideClusterInfo bool   `json:"provideClusterInfo"`
	InteractiveMode    string `json:"interactiveMode"`
}

type execCredential struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Interactive bool         `json:"interactive"`
		Cluster     *clusterInfo `json:"cluster,omitempty"`
	} `json:"spec"`
	Status *issued `json:"status,omitempty"`
}

type clusterInfo struct {
	cluster
	Config json.RawMessage `json:"config,omitempty"`
}

// issued is the status of an ExecCredential: the token or certificate that a plugin prints.
type issued struct {
	Token   string     `json:"token"`
	Cert    string     `json:"clientCertificateData"`
	Key     string     `json:"clientKeyData"`
	Expires *time.Time `json:"expirationTimestamp"`
}

func (i *issued) expired(now time.Time) bool {
	return i.Expires != nil && !now.Before(*i.Expires)
}

func (i *issued) credentials(ca string) credentials {
	c := credentials{tls: keyMaterial{ca: ca, cert: i.Cert, key: i.Key}}
	if i.Token != "" {
		c.authorization = "Bearer " + i.Token
	}
	return c
}

func (p *plugin) validate() error {
	switch {
	case p.Command == "":
		return errors.New("exec.command is not set")
	case p.APIVersion != pluginGroup+"/v1" && p.APIVersion != pluginGroup+"/v1beta1":
		return fmt.Errorf("exec.apiVersion %q is not supported; use %s/v1 or v1beta1", p.APIVersion, pluginGroup)
	case !slices.Contains([]string{"", "Never", "IfAvailable", "Always"}, p.InteractiveMode):
		return fmt.Errorf("exec.interactiveMode %q is not Never, IfAvailable or Always", p.InteractiveMode)
	}
	return nil
}

func (p *plugin) run(ctx context.Context, c cluster, ca string) (*issued, error) {
	interactive := p.InteractiveMode != "Never" && stdinIsTerminal()
	if p.InteractiveMode == "Always" && !interactive {
		return nil, fmt.Errorf("credential plugin %s needs a terminal on standard input (interactiveMode: Always)", p.Command)
	}
	request, err := json.Marshal(p.request(c, ca, interactive))
	if err != nil {
		return nil, fmt.Errorf("describe the cluster to credential plugin %s: %w", p.Command, err)
	}
	cmd := exec.CommandContext(ctx, p.Command, p.Args...) //nolint:gosec // Running the command in the user's own kubeconfig is the point.
	cmd.Env = os.Environ()
	for _, v := range p.Env {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	cmd.Env = append(cmd.Env, "KUBERNETES_EXEC_INFO="+string(request))
	cmd.Stderr = os.Stderr
	if interactive {
		cmd.Stdin = os.Stdin
	}
	output, err := cmd.Output()
	if p.InstallHint != "" && (errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("%w\n%s", err, strings.TrimSpace(p.InstallHint))
	}
	if err != nil {
		return nil, fmt.Errorf("run credential plugin %s: %w", p.Command, err)
	}
	answer, err := p.parse(output)
	if err != nil {
		return nil, fmt.Errorf("read the answer of credential plugin %s: %w", p.Command, err)
	}
	return answer, nil
}

func (p *plugin) request(c cluster, ca string, interactive bool) execCredential {
	request := execCredential{APIVersion: p.APIVersion, Kind: "ExecCredential"}
	request.Spec.Interactive = interactive
	if !p.ProvideClusterInfo {
		return request
	}
	info := &clusterInfo{cluster: c}
	info.CAFile, info.CAData, info.Extensions = "", []byte(ca), nil
	for _, e := range c.Extensions {
		if e.Name == pluginExtension {
			info.Config = e.Extension
		}
	}
	request.Spec.Cluster = info
	return request
}

func (p *plugin) parse(output []byte) (*issued, error) {
	var answer execCredential
	if err := json.Unmarshal(output, &answer); err != nil {
		return nil, err
	}
	switch status := answer.Status; {
	case answer.Kind != "ExecCredential" || answer.APIVersion != p.APIVersion:
		return nil, fmt.Errorf("got kind %q in %q, want ExecCredential in %q", answer.Kind, answer.APIVersion, p.APIVersion)
	case status == nil || (status.Token == "" && status.Cert == ""):
		return nil, errors.New("status holds neither a token nor a certificate")
	case (status.Cert == "") != (status.Key == ""):
		return nil, errors.New("status needs both clientCertificateData and clientKeyData")
	}
	return answer.Status, nil
}

func stdinIsTerminal() bool {
	stdin, err := os.Stdin.Stat()
	if err != nil || stdin.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(stdin, null)
}
