package switchover

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// recordFile is the key of the ConfigMap that holds a record. It is compressed,
// because upstream's CRDs together can exceed a ConfigMap's limit of 1 MiB.
const recordFile = "objects.json.gz"

// A record holds upstream's objects as they were before a switch. It is stored
// in the cluster as one List, so that it is saved whole or not at all, and
// anyone can go back from any machine.
type record []jsondoc.Raw

type storedRecord struct {
	metav1.TypeMeta
	Items record `json:"items"`
}

// of returns the saved objects of some kinds.
func (r record) of(resources ...kube.Resource) []*jsondoc.Value {
	var found []*jsondoc.Value
	for _, raw := range r {
		if obj := raw.Value(); slices.ContainsFunc(resources, func(resource kube.Resource) bool { return resource.Holds(obj) }) {
			found = append(found, obj)
		}
	}
	return found
}

func (p *planner) recordKey() kube.Key {
	return kube.Key{Namespace: p.home, Name: "graft-switch-" + p.Name}
}

func (p *planner) loadRecord(ctx context.Context) (_ record, found bool, _ error) {
	configMap, err := p.find(ctx, kube.ConfigMaps.At(p.recordKey()))
	if configMap == nil {
		return nil, false, err
	}
	saved, err := decodeRecord(configMap)
	if err != nil {
		return nil, false, fmt.Errorf("ConfigMap %s is damaged: %w", p.recordKey(), err)
	}
	return saved, true, nil
}

func decodeRecord(configMap *jsondoc.Value) (record, error) {
	var compressed []byte
	if err := configMap.Get("binaryData", recordFile).Decode(&compressed); err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	stored := storedRecord{Items: record{}}
	err = json.NewDecoder(text).Decode(&stored)
	return stored.Items, err
}

// saveRecord keeps an earlier record, because by now the cluster may hold Graft's CRDs.
func (p *planner) saveRecord(ctx context.Context) error {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(jsondoc.Encode(storedRecord{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, append(record{}, p.saved...)}))
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	key := p.recordKey()
	_, err = p.createIfAbsent(ctx, kube.ConfigMaps, jsondoc.Encode(corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		BinaryData: map[string][]byte{recordFile: compressed.Bytes()},
	}).Value())
	return err
}

func (p *planner) deleteRecord(ctx context.Context) error {
	return p.deleteIfPresent(ctx, kube.ConfigMaps.At(p.recordKey()))
}

// readUpstream reads what a switch replaces or removes.
func (p *planner) readUpstream(ctx context.Context) (record, error) {
	refs := []kube.Ref{kube.Namespaces.At(kube.Key{Name: p.manager.Namespace}), kube.Deployments.At(p.manager)}
	for _, name := range p.crds {
		refs = append(refs, crdRef(name))
	}
	for _, resource := range webhookResources {
		refs = append(refs, p.webhookRef(resource))
	}
	var saved record
	for _, ref := range refs {
		obj, err := p.find(ctx, ref)
		switch {
		case err != nil:
			return nil, err
		case obj == nil:
		case crdResource.Holds(obj) && isGrafts(obj):
			p.warnf("the CRD %s is already Graft's, so going back cannot restore %s's", kube.KeyOf(obj).Name, p.Title)
		default:
			saved = append(saved, portable(obj).Raw())
		}
	}
	return saved, nil
}

func isGrafts(obj *jsondoc.Value) bool {
	return obj.Get("metadata", "labels", "app.kubernetes.io/name").Is("graft")
}
