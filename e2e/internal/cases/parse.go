package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	yaml "sigs.k8s.io/yaml/goyaml.v3"

	"github.com/graft/graft/e2e/internal/pattern"
)

const (
	checks   = " match save denied warns"
	location = " namespace apiVersion"
)

// verbs has what each verb does, and the options that it takes.
var verbs = map[string]struct {
	do      func(*Case, *step) error
	options string
}{
	"create":  {(*Case).create, checks},
	"admit":   {(*Case).admit, "timeout" + checks},
	"apply":   {(*Case).apply, "serverSide" + checks},
	"patch":   {(*Case).patch, "body type subresource" + location + checks},
	"delete":  {(*Case).delete, "labels" + location + checks},
	"kubectl": {(*Case).kubectl, checks},
	"graft":   {(*Case).graft, checks},
	"expect":  {(*Case).expect, "labels where count match save stays timeout" + location},
	"always":  {(*Case).always, "that labels where atMost atLeast" + location},
	"node":    {(*Case).node, "ready labels taints cpu"},
	"mirror":  {(*Case).startMirror, "operations reinvocationPolicy"},
	"quiet":   {(*Case).quiet, ""},
	"sleep":   {(*Case).sleep, ""},
}

// Validate finds the mistakes in a case file that show without a cluster.
func Validate(file string) error {
	steps, err := readSteps(file)
	for i, raw := range steps {
		if _, mistake := validateStep(raw); mistake != nil {
			err = errors.Join(err, fmt.Errorf("%s: step %d: %w", file, i+1, mistake))
		}
	}
	return err
}

func readSteps(file string) ([]map[string]any, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var document struct{ Steps []map[string]any }
	if err := decodeYAML(text, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(document.Steps) == 0 {
		return nil, fmt.Errorf("%s has no steps", file)
	}
	return document.Steps, nil
}

// validateStep returns a step's verb. It is strict, since a misspelt or misplaced
// option would make a step that checks nothing.
func validateStep(raw map[string]any) (verb string, err error) {
	keys := slices.Sorted(maps.Keys(raw))
	i := slices.IndexFunc(keys, func(key string) bool { return verbs[key].do != nil })
	if i < 0 {
		return "", errors.New("the step has no verb")
	}
	verb = keys[i]
	for _, key := range keys {
		switch {
		case key != verb && !slices.Contains(strings.Fields(verbs[verb].options), key):
			return "", fmt.Errorf("%s has no option %q", verb, key)
		case key == "match", key == "where", key == "count":
			err = pattern.Validate(raw[key])
		case key == "denied", key == "warns":
			_, err = pattern.Search(asText(raw[key]), "")
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", key, err)
		}
	}
	return verb, nil
}

// decodeYAML goes through YAML 1.2, where a bare y or n is a string, and then
// through JSON, so that numbers compare with those of the API.
func decodeYAML(text []byte, into any) error {
	var value any
	if err := yaml.Unmarshal(text, &value); err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
