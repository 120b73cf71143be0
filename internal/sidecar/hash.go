package sidecar

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/graft/graft/internal/jsondoc"
)

// Everything here equals OpenKruise's value byte for byte, so that its pods
// stay upgradable and its pins stay valid.

// hashes returns the hash of the containers with their images, and without.
func (t *Template) hashes() (hash, imageless string) {
	var input struct {
		Containers     []Container `json:"containers"`
		InitContainers []Container `json:"initContainers,omitempty"`
	}
	input.Containers = append(input.Containers, t.Containers...)
	if slices.ContainsFunc(t.InitContainers, func(c Container) bool { return c.Native() }) {
		input.InitContainers = slices.Clone(t.InitContainers)
	}
	hash = digest(jsondoc.Encode(input))
	for _, list := range [][]Container{input.Containers, input.InitContainers} {
		for i := range list {
			list[i].Image = ""
		}
	}
	return hash, digest(jsondoc.Encode(input))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return rand.SafeEncodeString(hex.EncodeToString(sum[:]))
}

// RevisionData returns the data of the ControllerRevision that records the set as it is.
func (s *Set) RevisionData() []byte { return s.data.bytes() }

func (t *Template) revisionData() []byte {
	data := jsondoc.Edit(jsondoc.Raw(`{"spec":{"$patch":"replace","containers":null,"imagePullSecrets":null,` +
		`"initContainers":null,"patchPodMetadata":null,"volumes":null}}`).Value())
	for key, list := range t.encoded().Members() {
		data.Set(jsondoc.Path{"spec", key}, list.Raw())
	}
	return sortedKeys(data.Raw())
}

// sortedKeys respells a value as encoding/json would, with keys sorted at every depth.
func sortedKeys(raw jsondoc.Raw) []byte {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil
	}
	return jsondoc.Encode(tree)
}

// RevisionName names the ControllerRevision of a set that holds data.
func RevisionName(set string, data []byte, collisionCount int32) string {
	sum := fnv.New32()
	sum.Write(data)
	sum.Write(strconv.AppendInt(nil, int64(collisionCount), 10))
	return set + "-" + rand.SafeEncodeString(strconv.FormatUint(uint64(sum.Sum32()), 10))
}
