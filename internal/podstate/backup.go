package podstate

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// Backup tools drop an object's status, so the controller keeps a copy of the
// records in an annotation: the object's UID, a colon, and status.podStates as
// JSON, gzipped and in base64. A restored object has a new UID, which tells
// Graft that the copy holds records that the status has never had.
const backupAnnotation = "graft.dev/pod-states"

const (
	// maxBackupSize leaves other annotations a quarter of the 256 KiB that an object may have.
	maxBackupSize = 192 << 10
	// maxRestoredSize is more than etcd stores, and keeps a forged copy from filling memory.
	maxRestoredSize = 2 << 20
)

// compressors are reused because each holds about a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// encodeBackup returns the annotation's value, or "" if there is nothing to keep.
// If the records do not fit it leaves out their annotations, and then everything.
func encodeBackup(uid types.UID, records map[string]record) (text string, complete bool) {
	if len(records) == 0 {
		return "", true
	}
	if text = compressRecords(uid, records); len(text) <= maxBackupSize {
		return text, true
	}
	placements := make(map[string]record, len(records))
	for name, r := range records {
		placements[name] = record{NodeName: r.NodeName, Labels: r.Labels}
	}
	if text = compressRecords(uid, placements); len(text) <= maxBackupSize {
		return text, false
	}
	return "", false
}

func compressRecords(uid types.UID, records map[string]record) string {
	var compressed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&compressed)
	_, _ = w.Write(jsondoc.Encode(records)) // a bytes.Buffer takes every write
	_ = w.Close()
	return string(uid) + ":" + base64.StdEncoding.EncodeToString(compressed.Bytes())
}

// decodeBackup returns the records in the annotation's value, and the size of their JSON.
func decodeBackup(text string) (records map[string]record, size int, _ error) {
	_, encoded, _ := strings.Cut(text, ":")
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, 0, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxRestoredSize))
	if err != nil {
		return nil, 0, err
	}
	if err := json.Unmarshal(data, &records); err != nil {
		return nil, 0, err
	}
	return records, len(data), nil
}

// isRestored reports whether the copy knows more than the status: it was written
// for another object, or the status has been wiped.
func (s *state) isRestored() bool {
	wiped := s.status.ObservedGeneration == 0 && len(s.status.Conditions) == 0
	return s.backup != "" && (wiped || !strings.HasPrefix(s.backup, string(s.UID)+":"))
}
