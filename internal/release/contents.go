package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/graft/graft/internal/release/image"
)

// defaultImage is the name that deploy/ uses.
const defaultImage = "graft:dev"

// readme replaces the repository's README, which needs the Makefile and the source.
//
//go:embed README.archive.md
var readme []byte

var semanticVersion = regexp.MustCompile(`^v?(\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?)$`)

// contents returns the manual, the examples and the manifests, with the
// release's image and version written wherever the checkout has its own.
func (r *release) contents(checkout fs.FS) ([]image.File, error) {
	files := []image.File{{Name: "README.md", Mode: 0o644, Content: readme}}
	for _, root := range []string{"CONTRIBUTING.md", "CHANGELOG.md", "docs", "examples", "deploy"} {
		err := fs.WalkDir(checkout, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(checkout, name)
			files = append(files, image.File{Name: name, Mode: 0o644, Content: content})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	colon := strings.LastIndex(r.image, ":")
	repository, tag := r.image[:colon], r.image[colon+1:]
	for _, edit := range []struct{ file, from, to string }{
		{"README.md", defaultImage, r.image},
		{"deploy/02-server.yaml", "image: " + defaultImage, fmt.Sprintf("image: %q", r.image)},
		{"deploy/chart/files/02-server.yaml", "image: " + defaultImage, fmt.Sprintf("image: %q", r.image)},
		{"deploy/chart/values.yaml", "repository: graft\n  tag: dev", fmt.Sprintf("repository: %q\n  tag: %q", repository, tag)},
		{"deploy/chart/Chart.yaml", "version: 0.0.0-dev\nappVersion: dev", fmt.Sprintf("version: %s\nappVersion: %q", r.chartVersion(), r.version)},
		{"examples/kustomize/Kustomization", "- name: graft\n", fmt.Sprintf("- name: %q\n", repository)},
	} {
		at := slices.IndexFunc(files, func(file image.File) bool { return file.Name == edit.file })
		if at < 0 || bytes.Count(files[at].Content, []byte(edit.from)) != 1 {
			return nil, fmt.Errorf("%s must hold %q exactly once", edit.file, edit.from)
		}
		files[at].Content = bytes.Replace(files[at].Content, []byte(edit.from), []byte(edit.to), 1)
	}
	return files, nil
}

// chartVersion is 1.2.3 for v1.2.3. Helm takes nothing but a semantic version.
func (r *release) chartVersion() string {
	if match := semanticVersion.FindStringSubmatch(r.version); match != nil {
		return match[1]
	}
	return "0.0.0-dev"
}

// installManifest joins the files that `kubectl apply -f deploy/` reads, in its order.
func installManifest(files []image.File) []byte {
	var joined []byte
	for _, file := range files {
		if path.Dir(file.Name) == "deploy" && path.Ext(file.Name) == ".yaml" {
			joined = fmt.Appendf(joined, "---\n%s\n", bytes.TrimSpace(file.Content))
		}
	}
	return joined
}

// chart returns the files of the chart as `helm package` lays them out.
func chart(files []image.File) []image.File {
	var own []image.File
	for _, file := range files {
		if name, ok := strings.CutPrefix(file.Name, "deploy/chart/"); ok {
			file.Name = name
			own = append(own, file)
		}
	}
	return under("graft", own)
}
