package main

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/graft/graft/internal/release/image"
)

func under(folder string, files []image.File) []image.File {
	moved := slices.Clone(files)
	for i := range moved {
		moved[i].Name = folder + "/" + moved[i].Name
	}
	return moved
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
