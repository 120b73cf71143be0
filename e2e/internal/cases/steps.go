package cases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/pattern"
)

// settle is the time for a watcher to see a write that later steps depend on.
const settle = 400 * time.Millisecond

var patchTypes = map[string]string{"merge": api.MergePatch, "json": api.JSONPatch, "strategic": api.StrategicPatch}

// A step has one verb, from the first group of fields, and its options.
type step struct {
	Create, Admit, Apply        api.Object
	Patch, Delete, Expect, Node string
	Always                      string
	Kubectl, Graft              []any
	Mirror                      []string
	Quiet, Sleep                float64

	Namespace, APIVersion string
	Labels                any // a selector, or a node's labels
	Match, Where, Count   any
	Save                  map[string]any
	Denied                *string
	Warns                 string
	Timeout               *float64
	Stays                 float64
	ServerSide            bool
	Body                  any
	Type, Subresource     string
	Ready                 *bool
	Taints                []corev1.Taint
	CPU                   any
	That                  string
	AtMost                *int
	AtLeast               int
	Operations            []string
	ReinvocationPolicy    string
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (s *step) limit(otherwise time.Duration) time.Duration {
	if s.Timeout == nil {
		return otherwise
	}
	return seconds(*s.Timeout)
}

func (k *Case) sleep(s *step) error {
	time.Sleep(seconds(s.Sleep))
	return nil
}

// settleAfter gives watchers the time to see a write, unless it was refused.
func settleAfter(err error) {
	if err == nil {
		time.Sleep(settle)
	}
}

func (k *Case) create(s *step) error {
	// Some clients space their JSON, and the server stores a ControllerRevision's data as it was sent.
	spaced, err := json.MarshalIndent(s.Create, "", " ")
	if err != nil {
		return err
	}
	reply, err := k.Cluster.API.Create(spaced)
	if err == nil {
		err = k.deleteAtEnd(reply.Object)
	}
	if s.Create["kind"] != "Pod" {
		settleAfter(err)
	}
	return k.checkReply(s, reply, err)
}

func (k *Case) admit(s *step) error {
	return cluster.Poll(s.limit(k.timeout/4), func() error {
		reply, err := k.Cluster.API.Admit(s.Admit)
		return k.checkReply(s, reply, err)
	})
}

func (k *Case) apply(s *step) error {
	if err := k.deleteAtEnd(s.Apply); err != nil {
		return err
	}
	view := k.Cluster.In(cmp.Or(s.Apply.Namespace(), k.Cluster.Namespace()))
	out, warnings, err := view.TryKubectl(s.Apply.String(), "apply", "-o", "json", "-f", "-", fmt.Sprint("--server-side=", s.ServerSide))
	reply := api.Reply{Warnings: warnings}
	if err == nil {
		reply.Object, err = api.Parse(out)
	}
	settleAfter(err)
	return k.checkReply(s, reply, err)
}

func (k *Case) patch(s *step) error {
	contentType, ok := patchTypes[cmp.Or(s.Type, "merge")]
	if !ok {
		return fmt.Errorf("unknown type %q", s.Type)
	}
	client, ref := k.locate(s, s.Patch+"/"+s.Subresource)
	reply, err := client.Do(http.MethodPatch, ref, contentType, s.Body)
	settleAfter(err)
	return k.checkReply(s, reply, err)
}

func (k *Case) delete(s *step) error {
	client, ref := k.locate(s, s.Delete)
	reply, err := client.Delete(ref)
	settleAfter(err)
	return k.checkReply(s, reply, err)
}

func (k *Case) kubectl(s *step) error {
	out, warnings, err := k.Cluster.TryKubectl("", asTexts(s.Kubectl)...)
	return k.checkReply(s, api.Reply{Object: api.Object{"output": out}, Warnings: warnings}, err)
}

func (k *Case) graft(s *step) error {
	out, warnings, err := k.Cluster.TryGraft(asTexts(s.Graft)...)
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		refusal.Message = strings.TrimSpace(out + warnings)
	}
	return k.checkReply(s, api.Reply{Object: api.Object{"output": out}, Warnings: warnings}, err)
}

func (k *Case) startMirror(s *step) error {
	if k.mirror != nil {
		return errors.New("the case already has a mirror")
	}
	k.mirror = k.Cluster.StartMirror(cluster.MirrorOptions{Resources: s.Mirror, Operations: s.Operations, ReinvocationPolicy: s.ReinvocationPolicy})
	return nil
}

func (k *Case) quiet(s *step) error {
	if k.mirror == nil {
		return errors.New("needs a mirror step before it")
	}
	before := k.mirror.Updates()
	time.Sleep(seconds(s.Quiet))
	if updates := k.mirror.Updates() - before; updates > 0 {
		return fmt.Errorf("the mirror was asked about an update %d times", updates)
	}
	return nil
}

func (k *Case) expect(s *step) error {
	client, ref := k.locate(s, s.Expect)
	check := func() error {
		if k.violation() != nil {
			return nil // stop waiting; run reports it
		}
		objects, err := client.List(ref)
		if err != nil {
			return err
		}
		return k.checkObjects(s, objects)
	}
	if err := cluster.Poll(s.limit(k.timeout), check); err != nil {
		return err
	}
	return cluster.Hold(seconds(s.Stays), check)
}

func (k *Case) node(s *step) error {
	if !k.Cluster.Kubelet.Serves(s.Node) {
		k.nodes = append(k.nodes, s.Node)
		k.created = append(k.created, "node/"+s.Node)
	}
	node := cluster.Node{Name: s.Node, NotReady: s.Ready != nil && !*s.Ready, Labels: map[string]string{}, Taints: s.Taints}
	if s.CPU != nil {
		node.CPU = asText(s.CPU)
	}
	labels, _ := s.Labels.(map[string]any)
	removed := api.Object{}
	for key, value := range labels {
		if value == nil {
			removed[key] = nil
		} else {
			node.Labels[key] = asText(value)
		}
	}
	if err := k.Cluster.TrySetNode(node); err != nil || len(removed) == 0 {
		return err
	}
	_, err := k.Cluster.API.Patch("node/"+s.Node, api.Object{"metadata": api.Object{"labels": removed}})
	return err
}

// deleteAtEnd has an object deleted when the case ends.
func (k *Case) deleteAtEnd(obj api.Object) error {
	path, err := k.Cluster.API.PathOf(obj)
	if err == nil {
		k.created = append(k.created, path)
	}
	return err
}

// locate applies the step's namespace, version and selector to a ref.
func (k *Case) locate(s *step, ref string) (*api.Client, string) {
	if s.Labels != nil {
		ref += "?labelSelector=" + url.QueryEscape(asText(s.Labels))
	}
	return k.Cluster.API.In(cmp.Or(s.Namespace, k.Cluster.Namespace())).At(s.APIVersion), ref
}

// checkReply compares the outcome of a write with the step's denied, warns, match and save.
func (k *Case) checkReply(s *step, reply api.Reply, outcome error) error {
	if s.Denied != nil {
		return checkRefusal(*s.Denied, outcome)
	}
	if outcome != nil {
		return outcome
	}
	if err := search(s.Warns, reply.Warnings); err != nil {
		return fmt.Errorf("warnings: %w", err)
	}
	return k.checkObject(s, reply.Object)
}

func checkRefusal(want string, outcome error) error {
	if outcome == nil {
		return fmt.Errorf("accepted, want a refusal that matches %q", want)
	}
	// A webhook that cannot be reached refuses everything, which proves nothing.
	if api.Code(outcome) == 0 || strings.Contains(outcome.Error(), "failed calling webhook") {
		return outcome
	}
	return search(want, outcome.Error())
}

func search(expression, text string) error {
	found, err := pattern.Search("(?i)"+expression, text)
	if err == nil && !found {
		err = fmt.Errorf("want a match of %q, got %q", expression, text)
	}
	return err
}

// checkObjects compares objects with the step's where, count, match and save.
func (k *Case) checkObjects(s *step, objects []api.Object) error {
	var found []api.Object
	var names []string
	for _, obj := range objects {
		err := match(s.Where, obj)
		if errors.Is(err, pattern.ErrInvalid) {
			return err
		}
		if err == nil {
			found, names = append(found, obj), append(names, obj.Name())
		}
	}
	count := s.Count
	if count == nil {
		count = map[string]any{"$not": 0.0}
	}
	if err := pattern.Match(count, float64(len(found))); err != nil {
		return fmt.Errorf("count%w %v", err, names)
	}
	for _, obj := range found {
		if err := k.checkObject(s, obj); err != nil {
			return err
		}
	}
	return nil
}

func (k *Case) checkObject(s *step, obj api.Object) error {
	if err := match(s.Match, obj); err != nil {
		return fmt.Errorf("%s %w", obj.Name(), err)
	}
	return save(s.Save, obj, k.Vars)
}

// match lets a step that has no pattern pass.
func match(want any, obj api.Object) error {
	if want == nil {
		return nil
	}
	return pattern.Match(want, map[string]any(obj))
}
