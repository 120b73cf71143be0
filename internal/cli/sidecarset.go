package cli

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview"
	"github.com/graft/graft/internal/sidecar"
)

// conflictRetries is generous, because a set's status changes often during a rollout.
const conflictRetries = 10

// containerLists are the fields of a set's spec that hold containers.
var containerLists = []string{"initContainers", "containers"}

// An openObject is the one object that a command was given, and its cluster.
type openObject struct {
	*connection
	preview.Target
	reader *preview.Reader
}

// open connects to the cluster, and resolves the one object that words name.
func (p *Program) open(ctx context.Context, o clusterOptions, words []string) (*openObject, error) {
	reference, err := oneReference(words)
	if err != nil {
		return nil, err
	}
	conn, err := p.connect(ctx, o)
	if err != nil {
		return nil, err
	}
	reader, err := preview.NewReader(conn.Options)
	if err != nil {
		return nil, err
	}
	target, err := reader.Resolve(reference)
	return &openObject{conn, target, reader}, err
}

// openSet is open for the commands that work on SidecarSets only.
func (p *Program) openSet(ctx context.Context, o clusterOptions, words []string) (*openObject, error) {
	set, err := p.open(ctx, o, words)
	if err == nil && set.Resource.Kind != sidecar.Kind {
		return nil, fmt.Errorf("%s is not a SidecarSet; this command works on no other kind", set.Target)
	}
	return set, err
}

func (o *openObject) get(ctx context.Context) (*jsondoc.Value, error) {
	obj, err := o.Client.Get(ctx, o.Resource.At(o.Key))
	if kube.IsNotServed(err) {
		return nil, fmt.Errorf("%s not found: the cluster has no %s at version %s", o.Target, o.Resource, o.Resource.Version)
	}
	return obj, err
}

// history returns a SidecarSet's revisions, oldest first.
func (o *openObject) history(ctx context.Context, set *sidecar.Set) ([]*sidecar.Revision, error) {
	var revisions []*sidecar.Revision
	query := kube.Query{Resource: kube.ControllerRevisions, Namespace: o.SystemNamespace, LabelSelector: sidecar.SetNameLabel + "=" + set.Name}
	_, err := o.Client.List(ctx, query, func(obj *jsondoc.Value) { revisions = append(revisions, sidecar.DecodeRevision(obj)) })
	if err == nil && len(revisions) == 0 {
		err = fmt.Errorf("%s has no revisions in namespace %s", o.Target, o.SystemNamespace)
	}
	return sidecar.History(set, revisions), err
}

// editSet reads a SidecarSet, calls edit, and writes the edits. It starts again
// if the set has changed meanwhile. edit returns the words to print, such as "paused".
func (p *Program) editSet(ctx context.Context, o clusterOptions, words []string, edit func(*openObject, *jsondoc.Doc) (string, error)) error {
	set, err := p.openSet(ctx, o, words)
	if err != nil {
		return err
	}
	for try := 0; ; try++ {
		obj, err := set.get(ctx)
		if err != nil {
			return err
		}
		doc := jsondoc.Edit(obj)
		done, err := edit(set, doc)
		if err == nil && o.dryRun != "client" {
			_, err = set.Client.PatchEdits(ctx, set.Resource.At(set.Key), doc)
		}
		if apierrors.IsConflict(err) && try < conflictRetries {
			continue
		}
		if err != nil {
			return err
		}
		suffix := map[dryRun]string{"server": " (server dry run)", "client": " (dry run)"}[o.dryRun]
		_, err = fmt.Fprintf(p.Out, "sidecarset.%s/%s %s%s\n", sidecar.Group, set.Key.Name, done, suffix)
		return err
	}
}
