// Package manifest reads Kubernetes objects from YAML and JSON files as kubectl
// does, with the same library. Each object comes out as compact JSON with sorted
// keys, together with its place in the file.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	// maxInputBytes bounds all files together.
	maxInputBytes = 64 << 20
	// maxObjectBytes is the API server's own limit on a request.
	maxObjectBytes = 3 << 20
	// With aliases expanded, the input may be aliasFactor times its size, plus aliasAllowance.
	aliasFactor    = 10
	aliasAllowance = 4 << 20
)

// An Object is one Kubernetes object, with an apiVersion and a kind.
type Object struct {
	Source Source
	JSON   jsondoc.Raw
}

// A Source says where an object or an error is.
type Source struct {
	File     string
	Document int // from 1, not counting empty ones
	Line     int // where the document starts
	Item     int // from 1 within a List; otherwise 0
}

func (s Source) String() string {
	place := fmt.Sprintf("%s: document %d (from line %d)", s.File, s.Document, s.Line)
	if s.Item > 0 {
		place += fmt.Sprintf(", item %d", s.Item)
	}
	return place
}

// Input names what to read, as kubectl's -f and -R do.
type Input struct {
	// Paths are files, directories, glob patterns, or "-" for Stdin.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
}

// Read returns the objects in order. Its error lists every invalid document.
func (in Input) Read() ([]Object, error) {
	var r reader
	for _, path := range in.Paths {
		if path == "-" {
			r.read("standard input", in.Stdin)
			continue
		}
		files, err := in.files(path)
		if err != nil {
			r.errs = append(r.errs, err)
		}
		for _, file := range files {
			r.readFile(file)
		}
	}
	if len(r.errs) == 0 && len(r.objects) == 0 {
		return nil, fmt.Errorf("no objects in %s", strings.Join(in.Paths, ", "))
	}
	return r.result()
}

// Parse reads the content of one file, which may hold no object.
func Parse(name string, data []byte) ([]Object, error) {
	var r reader
	r.parse(name, data)
	return r.result()
}

// files returns the files that a path names. The name of an existing file is never read as a pattern.
func (in Input) files(path string) ([]string, error) {
	if _, err := os.Stat(path); err == nil {
		return in.filesUnder(path)
	}
	matches, _ := filepath.Glob(path) // a malformed pattern matches nothing
	if len(matches) == 0 {
		return []string{path}, nil // opening it reports the error
	}
	var all []string
	for _, match := range matches {
		files, err := in.filesUnder(match)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

func (in Input) filesUnder(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var files []string
	// The final separator makes the walk enter a root that is a symbolic link.
	root = filepath.Clean(root) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && !in.Recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml, .yml or .json file; -R also reads subdirectories", root)
	}
	return files, err
}

type reader struct {
	objects []Object
	errs    []error

	inputBytes    int
	expandedBytes int
	stopped       bool // a limit was passed
}

func (r *reader) result() ([]Object, error) {
	if len(r.errs) > 0 {
		return nil, errors.Join(r.errs...)
	}
	return r.objects, nil
}

func (r *reader) readFile(path string) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		r.errs = append(r.errs, err)
		return
	}
	r.read(path, file)
	_ = file.Close()
}

func (r *reader) read(name string, content io.Reader) {
	if r.stopped {
		return
	}
	data, err := io.ReadAll(io.LimitReader(content, int64(maxInputBytes-r.inputBytes+1)))
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("read %s: %w", name, err))
		return
	}
	r.parse(name, data)
}

func (r *reader) parse(name string, data []byte) {
	if r.inputBytes += len(data); r.inputBytes > maxInputBytes {
		r.errs = append(r.errs, fmt.Errorf("%s: the input is over the limit of %d MiB; pass fewer objects at once", name, maxInputBytes>>20))
		r.stopped = true
		return
	}
	r.decode(name, transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

func (r *reader) fail(source Source, err error) {
	r.errs = append(r.errs, fmt.Errorf("%s: %w", source, err))
}
