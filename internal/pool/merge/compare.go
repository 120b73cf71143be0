package merge

import (
	"maps"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/pool/api"
)

// serverDefaults are the values that the API server gives to absent fields of
// a workload, by field name. A template that starts or stops stating a default
// changes no pod, so it must restart none.
var serverDefaults = map[string][]string{
	"dnsPolicy":                          {`"ClusterFirst"`},
	"schedulerName":                      {`"default-scheduler"`},
	"terminationMessagePath":             {`"/dev/termination-log"`},
	"terminationMessagePolicy":           {`"File"`},
	"protocol":                           {`"TCP"`},
	"scheme":                             {`"HTTP"`},
	"timeoutSeconds":                     {`1`},
	"periodSeconds":                      {`10`},
	"successThreshold":                   {`1`},
	"failureThreshold":                   {`3`},
	"defaultMode":                        {`420`},
	"divisor":                            {`"0"`},
	"expirationSeconds":                  {`3600`},
	"volumeMode":                         {`"Filesystem"`},
	"podManagementPolicy":                {`"OrderedReady"`},
	"apiVersion":                         {`"v1"`},
	"resources":                          {`{}`},
	"metadata":                           {`{}`},
	"status":                             {`{}`, `{"phase":"Pending"}`},
	"serviceName":                        {`""`},
	"spec/restartPolicy":                 {`"Always"`},
	"spec/securityContext":               {`{}`},
	"spec/terminationGracePeriodSeconds": {`30`},
	"httpGet/path":                       {`"/"`},
	"hostPath/type":                      {`""`},
	"grpc/service":                       {`""`},
}

// isDefault reports whether having v at path is the same as having nothing there.
func isDefault(path jsondoc.Path, v *jsondoc.Value) bool {
	if !v.Present() || len(path) < 2 {
		return !v.Present()
	}
	parent, key := path[len(path)-2], path[len(path)-1]
	if key == "kind" && len(path) > 2 && path[len(path)-3] == "volumeClaimTemplates" {
		return true
	}
	isIt := func(value string) bool { return jsondoc.Equal(v, jsondoc.Raw(value).Value()) }
	return !api.HasFreeKeys(parent) && (slices.ContainsFunc(serverDefaults[key], isIt) || slices.ContainsFunc(serverDefaults[parent+"/"+key], isIt))
}

// Same reports whether the API server would store two values for path alike.
func Same(path jsondoc.Path, a, b *jsondoc.Value) bool { return len(Differences(path, a, b)) == 0 }

// Differences lists the places at which two values for path differ, the API server's defaults aside.
func Differences(path jsondoc.Path, a, b *jsondoc.Value) []jsondoc.Path {
	var found []jsondoc.Path
	switch {
	case a.Kind() == jsondoc.KindObject && b.Kind() == jsondoc.KindObject:
		inA, inB := statedMembers(path, a), statedMembers(path, b)
		keys := slices.AppendSeq(slices.Collect(maps.Keys(inA)), maps.Keys(inB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, Differences(path.Key(key), inA[key], inB[key])...)
		}
	case a.Kind() == jsondoc.KindArray && b.Kind() == jsondoc.KindArray && len(a.Items()) == len(b.Items()):
		for i, item := range a.Items() {
			found = append(found, Differences(path.Index(i), item, b.Items()[i])...)
		}
	case !jsondoc.Equal(a, b) && (!isDefault(path, a) || !isDefault(path, b)):
		found = append(found, path)
	}
	return found
}

// statedMembers leaves out a container's pull policy if its image implies it.
func statedMembers(path jsondoc.Path, object *jsondoc.Value) map[string]*jsondoc.Value {
	members := maps.Collect(object.Members())
	if len(path) > 0 && !api.HasFreeKeys(path[len(path)-1]) && members["imagePullPolicy"].Is(string(podspec.PullPolicy(members["image"].Str()))) {
		delete(members, "imagePullPolicy")
	}
	return members
}

// covers reports whether live says all that want says. A null in want says that the field is absent.
func covers(live, want *jsondoc.Value) bool {
	switch want.Kind() {
	case jsondoc.KindNull:
		return !live.Present()
	case jsondoc.KindObject:
		members := maps.Collect(live.Members())
		for key, member := range want.Members() {
			if !covers(members[key], member) {
				return false
			}
		}
		return live.Kind() == jsondoc.KindObject
	case jsondoc.KindArray:
		return slices.EqualFunc(live.Items(), want.Items(), covers)
	default:
		return jsondoc.Equal(live, want)
	}
}

func withoutNulls(v *jsondoc.Value) jsondoc.Raw {
	switch v.Kind() {
	case jsondoc.KindObject:
		members := map[string]jsondoc.Raw{}
		for key, member := range v.Members() {
			if member.Present() {
				members[key] = withoutNulls(member)
			}
		}
		return jsondoc.Encode(members)
	case jsondoc.KindArray:
		items := make([]jsondoc.Raw, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = withoutNulls(item)
		}
		return jsondoc.Encode(items)
	default:
		return v.Raw()
	}
}
