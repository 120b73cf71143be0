package kubeconfig

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const pluginVersion = "apiVersion: client.authentication.k8s.io/v1"

func answer(t *testing.T, dir string, status issued) {
	t.Helper()
	data, err := json.Marshal(execCredential{APIVersion: pluginGroup + "/v1", Kind: "ExecCredential", Status: &status})
	check(t, err)
	write(t, dir, "answer", string(data))
}

func TestPluginRunsAgainOnExpiryAndRefusal(t *testing.T) {
	server, dir := newEchoServer(t), t.TempDir()
	write(t, dir, "ca", server.ca)
	write(t, dir, "login.sh", `echo "$KUBERNETES_EXEC_INFO" >"$DIR/request"; cat "$DIR/answer"`)
	check(t, os.Symlink("/bin/sh", filepath.Join(dir, "sh")))
	config, err := load(t, dir,
		"server: '"+server.URL+"', certificate-authority: ca, extensions: [{name: "+pluginExtension+", extension: {audience: a}}]",
		"exec: {"+pluginVersion+", command: ./sh, args: ["+dir+"/login.sh], env: [{name: DIR, value: "+dir+"}], "+
			"provideClusterInfo: true, interactiveMode: Never}")
	check(t, err)
	now := time.Now()
	config.source.now = func() time.Time { return now }
	client := config.Client(nil)
	expect := func(when, want string) {
		t.Helper()
		if got := call(t, client, config.Server); got.Authorization+got.Client != want {
			t.Fatalf("%s: got %+v, want %s", when, got, want)
		}
	}

	expiry := now.Add(time.Hour)
	answer(t, dir, issued{Token: "first", Expires: &expiry})
	expect("at first", "Bearer first")
	answer(t, dir, issued{Token: "revoked"})
	expect("before expiry", "Bearer first")
	now = expiry
	expect("on expiry", "Bearer revoked")
	cert, key := selfSigned(t, "reader")
	answer(t, dir, issued{Cert: cert, Key: key})
	expect("after a 401", "reader")

	request, err := fileOr(filepath.Join(dir, "request"), nil)
	check(t, err)
	for _, want := range []string{`"interactive":false`, `"server":"` + server.URL, `"certificate-authority-data":"LS0t`, `"config":{"audience":"a"}`} {
		if !strings.Contains(request, want) {
			t.Errorf("the plugin was not told %s: %s", want, request)
		}
	}
}

func TestALoginOutlastsTheDeadlineOfARequest(t *testing.T) {
	dir := t.TempDir()
	config, err := load(t, dir, "server: 'https://127.0.0.1:1'", "exec: {"+pluginVersion+", command: cat, args: ["+dir+"/answer]}")
	check(t, err)
	answer(t, dir, issued{Token: "first", Expires: new(time.Now())})
	check(t, config.Login(t.Context()))

	answer(t, dir, issued{Token: "second"})
	request, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := config.source.get(request); err != nil || got.authorization != "Bearer second" {
		t.Errorf("after the request's deadline, the plugin gave %+v, %v", got, err)
	}
}

func TestPluginFailuresAreNamed(t *testing.T) {
	server := newEchoServer(t)
	const head = `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"`
	for plugin, want := range map[string]string{
		"command: ./gone, installHint: Install it first.": "Install it first.",
		"command: 'false'":                       "exit status 1",
		"command: echo, args: [hello]":           "read the answer",
		"command: echo, args: ['{}']":            "want ExecCredential",
		"command: echo, args: ['" + head + "}']": "neither a token nor a certificate",
	} {
		config, err := load(t, t.TempDir(), "server: '"+server.URL+"'", "exec: {"+pluginVersion+", "+plugin+"}")
		check(t, err)
		if _, err := try(t, config.Client(nil), config.Server); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", plugin, err, want)
		}
	}
}
