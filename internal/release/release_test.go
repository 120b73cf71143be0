package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/internal/release/image"
)

func TestInstallManifest(t *testing.T) {
	got := installManifest([]image.File{
		{Name: "deploy/10-a.yaml", Content: []byte("a: 1\n---\na: 2\n")},
		{Name: "deploy/20-b.yaml", Content: []byte("b: 1")},
		{Name: "deploy/variant/c.yaml", Content: []byte("c: 1\n")},
		{Name: "deploy/Kustomization", Content: []byte("resources: []\n")},
	})
	if want := "---\na: 1\n---\na: 2\n---\nb: 1\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestContentsNameTheShippedImage(t *testing.T) {
	r := release{version: "v1.2.3", image: "localhost:5000/graft:1.20"}
	files, err := r.contents(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{"install.yaml": string(installManifest(files))}
	for _, file := range slices.Concat(files, chart(files)) {
		texts[file.Name] = string(file.Content)
	}
	for name, want := range map[string]string{
		"README.md":         "`localhost:5000/graft:1.20`",
		"install.yaml":      `image: "localhost:5000/graft:1.20"`,
		"graft/values.yaml": "repository: \"localhost:5000/graft\"\n  tag: \"1.20\"",
		"graft/Chart.yaml":  "version: 1.2.3\nappVersion: \"v1.2.3\"",
	} {
		if !strings.Contains(texts[name], want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, test := range []struct{ version, image, want string }{
		{"v1 -X x", "graft:v1", "version"},
		{"../v1", "graft:v1", "version"},
		{"v1", "graft", "NAME:TAG"},
		{"v1", "localhost:5000/graft", "NAME:TAG"},
		{"v1", "Graft:v1", "NAME:TAG"},
		{"v1", "graft:v1\nkind: Pod", "NAME:TAG"},
	} {
		r := release{version: test.version, image: test.image, out: t.TempDir()}
		if err := r.build(nil); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q, %q: got %v, want an error about %s", test.version, test.image, err, test.want)
		}
	}
}

func TestZipOpens(t *testing.T) {
	var packed bytes.Buffer
	if err := writeZip(&packed, []image.File{{Name: "graft_v1/graft.exe", Mode: 0o755, Content: []byte("program")}}); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(archive, "graft_v1/graft.exe"); string(got) != "program" {
		t.Errorf("got %q, %v", got, err)
	}
}
