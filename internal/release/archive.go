package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/graft/graft/internal/release/image"
)

// defaultImage is the name that deploy/ uses.
const defaultImage = "graft:dev"

// installManifest joins the files that `kubectl apply -f deploy/` reads, in its order.
func installManifest(deploy fs.FS, imageName string) ([]byte, error) {
	names, err := fs.Glob(deploy, "*.yaml")
	if err != nil {
		return nil, err
	}
	var joined []byte
	for _, name := range names {
		text, err := fs.ReadFile(deploy, name)
		if err != nil {
			return nil, err
		}
		joined = fmt.Appendf(joined, "---\n%s\n", bytes.TrimSpace(text))
	}
	line := []byte("image: " + defaultImage + "\n")
	if count := bytes.Count(joined, line); count != 1 {
		return nil, fmt.Errorf("deploy/ names the image %s %d times, want once", defaultImage, count)
	}
	return bytes.Replace(joined, line, fmt.Appendf(nil, "image: %q\n", imageName), 1), nil
}

// companions returns the manual, and what it refers to, to go beside the binary.
func companions(checkout fs.FS) ([]image.File, error) {
	var files []image.File
	for _, root := range []string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs", "examples", "deploy"} {
		err := fs.WalkDir(checkout, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(checkout, name)
			files = append(files, image.File{Name: name, Mode: 0o644, Content: content})
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

func writeTarGz(w io.Writer, files []image.File) error {
	compressed := gzip.NewWriter(w)
	return errors.Join(image.WriteTar(compressed, files), compressed.Close())
}

func writeZip(w io.Writer, files []image.File) error {
	archive := zip.NewWriter(w)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: image.Epoch}
		header.SetMode(file.Mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(file.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}
