//go:build node

package node

import (
	"bytes"
	"debug/elf"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/canary"
	"github.com/graft/graft/e2e/internal/tools"
	"github.com/graft/graft/internal/release/image"
)

const (
	// builtVersion is stamped into both of Graft's images.
	builtVersion  = "v0.0.0-node"
	releasedImage = "localhost/graft:released"

	baseImage = "localhost/base:1"
	idleImage = "localhost/idle:1"
	sidecar1  = "localhost/sidecar:1"
	sidecar2  = "localhost/sidecar:2"
	// sidecar2Alias is another tag of sidecar2.
	sidecar2Alias = "localhost/sidecar:also-2"
)

// buildImages leaves every image that the tests run in work, as NAME.image.tar.
func buildImages(work string) error {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	for _, tags := range [][]string{{baseImage}, {idleImage}, {sidecar1}, {sidecar2, sidecar2Alias}, {canary.StableImage}, {canary.NextImage}} {
		file := filepath.Join(work, strings.ReplaceAll(filepath.Base(tags[0]), ":", "-")+".image.tar")
		// PID 1 ignores SIGTERM unless it asks for it, and a restart would wait for the kill.
		config := image.Config{Cmd: []string{"/bin/sh", "-c", "trap exit TERM; sleep infinity & wait"}}
		if err := writeBusybox(file, config, tags...); err != nil {
			return err
		}
	}
	if err := writeCollectorImage(work); err != nil {
		return err
	}
	if err := buildDockerfile(root, work); err != nil {
		return err
	}
	_, err = tools.Run(root, "go", "run", "./internal/release", "-out", work,
		"-version", builtVersion, "-image", releasedImage, "-platforms", "linux/"+runtime.GOARCH)
	return err
}

// writeBusybox makes an image of this machine's static busybox. Its file
// /release holds the first tag, so a test can ask a container what it runs.
func writeBusybox(file string, config image.Config, tags ...string) error {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	busybox, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	files := []image.File{
		{Name: "release", Mode: 0o644, Content: []byte(tags[0])},
		{Name: "tmp", Mode: fs.ModeDir | fs.ModeSticky | 0o777},
		{Name: "bin", Mode: fs.ModeDir | 0o755},
		{Name: "bin/busybox", Mode: 0o755, Content: busybox},
	}
	for _, name := range []string{"sh", "sleep", "cat", "mkdir", "date", "tail"} {
		files = append(files, image.File{Name: "bin/" + name, Mode: fs.ModeSymlink | 0o777, Content: []byte("busybox")})
	}
	var archive bytes.Buffer
	if err := (image.Image{Tags: tags, Architecture: runtime.GOARCH, Config: config, Files: files}).Write(&archive); err != nil {
		return err
	}
	return os.WriteFile(file, archive.Bytes(), 0o644)
}

// buildDockerfile builds graft:dev, and a foreign image's files. In place of the
// golang image it mounts this machine's Go, module cache and build cache into busybox.
func buildDockerfile(root, work string) error {
	if _, err := tools.Run(root, "go", "mod", "download"); err != nil {
		return err
	}
	settings, err := tools.Run(root, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE")
	if err != nil {
		return err
	}
	folders := strings.Split(settings, "\n")
	if err := loadGolang(root, work); err != nil {
		return err
	}
	build := func(output ...string) error {
		return buildah(root, work, slices.Concat([]string{
			"build", "--pull-never", "--isolation", "chroot", "--build-arg", "VERSION=" + builtVersion,
			"-v", folders[0] + ":/goroot:ro", "-v", folders[1] + ":/modules", "-v", folders[2] + ":/cache",
		}, output, []string{"."})...)
	}
	return errors.Join(
		build("-t", "docker-archive:"+filepath.Join(work, "dockerfile.image.tar")+":graft:dev"),
		// This is what --platform passes on. Debian's buildah ignores $BUILDPLATFORM under that flag.
		build("--build-arg", "TARGETARCH="+foreign[runtime.GOARCH].name, "--output", filepath.Join(work, "foreign")),
	)
}

// loadGolang gives buildah a stand-in under the name that the Dockerfile asks for.
func loadGolang(root, work string) error {
	dockerfile, err := os.ReadFile(filepath.Join(root, "Dockerfile"))
	if err != nil {
		return err
	}
	name := "localhost/" + string(regexp.MustCompile(`golang:\S+`).Find(dockerfile))
	file := filepath.Join(work, "golang.tar")
	environment := []string{"PATH=/goroot/bin:/bin", "HOME=/tmp", "GOMODCACHE=/modules", "GOCACHE=/cache", "GOPROXY=off"}
	if err := writeBusybox(file, image.Config{Env: environment}, name); err != nil {
		return err
	}
	return buildah(root, work, "pull", "docker-archive:"+file)
}

func buildah(root, work string, args ...string) error {
	store := []string{"--root", filepath.Join(work, "store"), "--runroot", filepath.Join(work, "run"), "--storage-driver", "vfs"}
	_, err := tools.Run(root, "buildah", append(store, args...)...)
	return err
}

// foreign gives, for this machine's architecture, the one to cross-build for.
var foreign = map[string]struct {
	name    string
	machine elf.Machine
}{"amd64": {"arm64", elf.EM_AARCH64}, "arm64": {"amd64", elf.EM_X86_64}}

func TestDockerfileCrossBuilds(t *testing.T) {
	binary, err := elf.Open(filepath.Join(os.Getenv(workVariable), "foreign", "graft"))
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if want := foreign[runtime.GOARCH].machine; binary.Machine != want {
		t.Errorf("built for %v, want %v", binary.Machine, want)
	}
	if binary.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
}
