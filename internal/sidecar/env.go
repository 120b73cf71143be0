package sidecar

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
)

// The kubelet expands $(NAME) in a variable's value from the variables that come
// before it. A copied variable therefore keeps its value only if those come along,
// ahead of it: DSN=pg://$(HOST) needs HOST.

// references yields each NAME that text refers to as $(NAME). $$ is an escaped $.
func references(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			_, rest, found := strings.Cut(text, "$")
			if !found {
				return
			}
			text = strings.TrimPrefix(rest, "$")
			if !strings.HasPrefix(rest, "(") {
				continue
			}
			name, after, closed := strings.Cut(rest[1:], ")")
			if !closed || !yield(name) {
				return
			}
			text = after
		}
	}
}

// An environment is the env of a container from which variables are copied.
type environment struct {
	variables []*jsondoc.Value
	// positions holds the indexes of each name, in order. A name can be defined more than once.
	positions  map[string][]int
	hasEnvFrom bool
	// obstacles remembers the results of obstaclesAt.
	obstacles map[int]obstacles
}

func environmentOf(container *jsondoc.Value) *environment {
	e := &environment{
		variables: container.Get("env").Items(), hasEnvFrom: len(container.Get("envFrom").Items()) > 0,
		positions: map[string][]int{}, obstacles: map[int]obstacles{},
	}
	for i, variable := range e.variables {
		name := variable.Get("name").Str()
		e.positions[name] = append(e.positions[name], i)
	}
	return e
}

// definition returns the index of the last variable of this name before the index end.
func (e *environment) definition(name string, end int) (at int, found bool) {
	positions := e.positions[name]
	earlier, _ := slices.BinarySearch(positions, end)
	if earlier == 0 {
		return 0, false
	}
	return positions[earlier-1], true
}

func (e *environment) valueAt(i int) string { return e.variables[i].Get("value").Str() }

// copyVariable copies the variable that a name has before the index end, after
// those that it refers to. It copies none that the sidecar already has.
func (b *containerBuilder) copyVariable(source *environment, name string, end int) {
	at, found := source.definition(name, end)
	if !found || b.has[name] != nil {
		return
	}
	for needed := range references(source.valueAt(at)) {
		b.copyVariable(source, needed, at)
	}
	b.has[name] = source.variables[at]
	b.copied = append(b.copied, source.variables[at])
}

// obstacles names the variables that keep a text from having the same value in the sidecar as in its source.
type obstacles struct {
	// fromEnvFrom is one that only the source's envFrom can supply. We never copy
	// envFrom, because that would give the sidecar whole Secrets.
	fromEnvFrom string
	// redefined is one that the sidecar has with another definition.
	redefined string
}

// obstaclesTo follows the references in text, which sees the source's variables before the index end.
func (b *containerBuilder) obstaclesTo(source *environment, text string, end int) (all obstacles) {
	for name := range references(text) {
		var next obstacles
		switch at, defined := source.definition(name, end); {
		case defined:
			next = b.obstaclesAt(source, name, at)
		case source.hasEnvFrom && b.has[name] == nil:
			next.fromEnvFrom = name
		case source.hasEnvFrom:
			next.redefined = name
		}
		all = obstacles{cmp.Or(all.fromEnvFrom, next.fromEnvFrom), cmp.Or(all.redefined, next.redefined)}
	}
	return all
}

// obstaclesAt is obstaclesTo for one of the source's variables. It looks at each only once.
func (b *containerBuilder) obstaclesAt(source *environment, name string, at int) obstacles {
	if found, known := source.obstacles[at]; known {
		return found
	}
	found := obstacles{redefined: name}
	if own := b.has[name]; own == nil || jsondoc.Equal(own, source.variables[at]) {
		found = b.obstaclesTo(source, source.valueAt(at), at)
	}
	source.obstacles[at] = found
	return found
}

// writeEnv puts the copied variables after the sidecar's own, except for those that
// its own refer to. With the own variable TAGS=$(B) and the copies A, B and C, the
// order is A, B, TAGS, C. A moves too, because B may refer to it.
func (b *containerBuilder) writeEnv() {
	if len(b.copied) == 0 {
		return
	}
	own := b.doc.Get("env").Items()
	firstToRefer, moved := 0, 0
	for i, variable := range slices.Backward(own) {
		for name := range references(variable.Get("value").Str()) {
			if at := slices.Index(b.copied, b.has[name]); at >= 0 {
				firstToRefer, moved = i, max(moved, at+1)
			}
		}
	}
	last := len(own) - b.sidecar.trailingEnv
	var env []jsondoc.Raw
	for _, variable := range slices.Concat(own[:firstToRefer], b.copied[:moved], own[firstToRefer:last], b.copied[moved:], own[last:]) {
		env = append(env, variable.Raw())
	}
	b.doc.Set(jsondoc.Path{"env"}, jsondoc.Encode(env))
}
