package sidecar

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"regexp/syntax"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// The ConfigMap in the system namespace, and its key, that hold the allow-list.
const (
	allowListName = "kruise-configuration"
	allowListKey  = "SidecarSet_PatchPodMetadata_WhiteList"
)

// An allowList says which annotation keys a set may write on pods. A nil one allows none.
type allowList struct {
	uid   types.UID // of its ConfigMap
	rules []allowRule
	// err is the first error in its text. The valid rules still apply.
	err error
}

type allowRule struct {
	sets selector
	keys *regexp.Regexp
}

func decodeAllowList(configMap *jsondoc.Value) *allowList {
	list := &allowList{uid: types.UID(configMap.Get("metadata", "uid").Str())}
	text := configMap.Get("data", allowListKey).Str()
	if text == "" {
		return list
	}
	var stored struct {
		Rules []struct {
			Selector *metav1.LabelSelector `json:"selector"`
			KeyExprs []string              `json:"allowedAnnotationKeyExprs"`
		} `json:"rules"`
	}
	if list.err = json.Unmarshal([]byte(text), &stored); list.err != nil {
		return list
	}
	for i, rule := range stored.Rules {
		sets, err := compileSelector(rule.Selector)
		if err != nil {
			list.err = cmp.Or(list.err, fmt.Errorf("rules[%d].selector: %w", i, err))
			continue
		}
		for j, expr := range rule.KeyExprs {
			if keys, err := compileRegexp(expr); err != nil {
				list.err = cmp.Or(list.err, fmt.Errorf("rules[%d].allowedAnnotationKeyExprs[%d]: %w", i, j, err))
			} else {
				list.rules = append(list.rules, allowRule{sets, keys})
			}
		}
	}
	return list
}

func (l *allowList) allows(set labels.Set, key string) bool {
	if l == nil {
		return false
	}
	for _, rule := range l.rules {
		if rule.sets.unmet(set) == nil && rule.keys.MatchString(key) {
			return true
		}
	}
	return false
}

// Matching takes time in proportion to the compiled program's size.
const (
	maxRegexpLength       = 4096
	maxRegexpInstructions = 10_000
)

// compileRegexp compiles a user's regular expression, if it is of modest size.
func compileRegexp(expr string) (*regexp.Regexp, error) {
	if len(expr) > maxRegexpLength {
		return nil, fmt.Errorf("is longer than %d characters", maxRegexpLength)
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxRegexpInstructions {
		return nil, fmt.Errorf("repeats too much: it compiles to over %d steps", maxRegexpInstructions)
	}
	return regexp.Compile(expr)
}
