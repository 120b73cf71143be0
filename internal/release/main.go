// Release builds what `make dist` leaves in dist/. It runs from the checkout's root.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/graft/graft/internal/release/image"
)

const allPlatforms = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64"

var (
	versionSyntax = regexp.MustCompile(`^\w[\w.+-]*$`)
	imageSyntax   = regexp.MustCompile(`^([a-zA-Z0-9.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*:\w[\w.-]{0,127}$`)
)

type release struct {
	version, image, out string
	checksums           bytes.Buffer
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "what graft version prints")
	flag.StringVar(&r.image, "image", defaultImage, "the image's NAME:TAG, in the tarballs, the manifests and the chart")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	platforms := flag.String("platforms", allPlatforms, "OS/ARCH pairs, separated by spaces")
	flag.Parse()
	if err := r.build(strings.Fields(*platforms)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) build(platforms []string) error {
	if !versionSyntax.MatchString(r.version) {
		return fmt.Errorf("version %q must hold only letters, digits and . + - _", r.version)
	}
	if !imageSyntax.MatchString(r.image) {
		return fmt.Errorf("image %q must have the form NAME:TAG, with NAME in lower case", r.image)
	}
	files, err := r.contents(os.DirFS("."))
	if err != nil {
		return err
	}
	manifest := installManifest(files)
	files = append(files, image.File{Name: "install.yaml", Mode: 0o644, Content: manifest})
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if err := r.write("install.yaml", func(w io.Writer) error { _, err := w.Write(manifest); return err }); err != nil {
		return err
	}
	if err := r.write("graft-"+r.chartVersion()+".tgz", func(w io.Writer) error { return writeTarGz(w, chart(files)) }); err != nil {
		return err
	}
	for _, platform := range platforms {
		if err := r.buildPlatform(platform, files); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), r.checksums.Bytes(), 0o644)
}

func (r *release) buildPlatform(platform string, files []image.File) error {
	system, architecture, _ := strings.Cut(platform, "/")
	binary, err := r.compile(system, architecture)
	if err != nil {
		return err
	}
	imageArchive, err := r.buildImage(architecture)
	if err != nil {
		return err
	}
	name := strings.Join([]string{"graft", r.version, system, architecture}, "_")
	program, extension, pack := "graft", ".tar.gz", writeTarGz
	if system == "windows" {
		program, extension, pack = "graft.exe", ".zip", writeZip
	}
	files = under(name, slices.Concat(files, []image.File{
		{Name: program, Mode: 0o755, Content: binary},
		{Name: "image.tar", Mode: 0o644, Content: imageArchive},
	}))
	if err := r.write(name+extension, func(w io.Writer) error { return pack(w, files) }); err != nil || system != "linux" {
		return err
	}
	return r.write(name+".image.tar", func(w io.Writer) error { _, err := w.Write(imageArchive); return err })
}

// buildImage returns the same image as the Dockerfile's.
func (r *release) buildImage(architecture string) ([]byte, error) {
	binary, err := r.compile("linux", architecture)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	err = image.Image{
		Tags: []string{r.image}, Architecture: architecture,
		Config: image.Config{User: "65532:65532", Entrypoint: []string{"/graft"}, Cmd: []string{"serve"}},
		Files:  []image.File{{Name: "graft", Mode: 0o755, Content: binary}, {Name: "tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777}},
	}.Write(&archive)
	return archive.Bytes(), err
}

func (r *release) compile(system, architecture string) ([]byte, error) {
	binary := filepath.Join(r.out, "graft.partial")
	defer os.Remove(binary)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+r.version, "-o", binary, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w\n%s", err, out)
	}
	return os.ReadFile(binary)
}

// write adds a file to the release, and its line to the checksums.
func (r *release) write(name string, produce func(io.Writer) error) error {
	var content bytes.Buffer
	if err := produce(&content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Fprintf(&r.checksums, "%x  %s\n", sha256.Sum256(content.Bytes()), name)
	path := filepath.Join(r.out, name)
	fmt.Println(path)
	return os.WriteFile(path, content.Bytes(), 0o644)
}
