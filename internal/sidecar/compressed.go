package sidecar

import (
	"bytes"
	"compress/flate"
	"io"
	"strings"
	"sync"
	"unique"
)

// compressedData is a revision's data as the cache keeps it, in two thirds of its size. It is
// the largest part of a set, and is seldom read. Equal data compares equal, and shares its memory.
type compressedData struct{ deflated unique.Handle[string] }

// The compressor takes 0.7 MB, so there is only one. A higher level would take twice that.
var (
	compressorMu sync.Mutex
	compressor   = sync.OnceValue(func() *flate.Writer {
		writer, _ := flate.NewWriter(nil, flate.HuffmanOnly) // it fails only for an unknown level
		return writer
	})
)

// compress ignores errors, as bytes does, because both read and write only memory.
func compress(data []byte) compressedData {
	compressorMu.Lock()
	defer compressorMu.Unlock()
	var deflated bytes.Buffer
	writer := compressor()
	writer.Reset(&deflated)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return compressedData{unique.Make(deflated.String())}
}

func (c compressedData) bytes() []byte {
	data, _ := io.ReadAll(flate.NewReader(strings.NewReader(c.deflated.Value())))
	return data
}
