package pattern

import (
	"errors"
	"testing"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern               string
		matching, mismatching []string
	}{
		{`1`, []string{`1`, `1.0`}, []string{`2`, `"1"`, `null`, `[1]`, `{a: 1}`}},
		{`null`, []string{`null`}, []string{`""`, `0`, `false`, `[]`, `{}`}},
		{`{}`, []string{`{}`, `{a: 1}`, `null`}, []string{`[]`, `a`}},
		{`{a: 1}`, []string{`{a: 1, b: 2}`}, []string{`{a: 2}`, `{}`, `null`}},
		{`{a: {b: null}}`, []string{`{}`, `{a: {c: 1}}`}, []string{`{a: {b: 0}}`, `{a: 1}`}},
		{`[]`, []string{`[]`, `null`}, []string{`[1]`, `{}`}},
		{`[1, {a: 1}]`, []string{`[1, {a: 1, b: 2}]`}, []string{`[{a: 1}, 1]`, `[1]`, `[1, {a: 1}, 2]`}},
		{`{$has: [1, 2]}`, []string{`[3, 2, 1]`}, []string{`[1]`, `null`}},
		{`{$has: [a]}`, []string{`{a: 1}`}, []string{`{b: a}`}},
		{`{$lacks: [1, 2]}`, []string{`[3]`, `null`}, []string{`[2]`}},
		{`{$has: [1], $lacks: [2]}`, []string{`[1]`}, []string{`[1, 2]`, `[]`}},
		{`{$regex: "b+c"}`, []string{`abbcd`}, []string{`BC`, `null`, `[bc]`}},
		{`{$regex: '(?=.*a(b|\)))(?=.*[)c])'}`, []string{`ab c`, `c ab`, `a)`}, []string{`ab`, `c`}},
		{`{$regex: '(?i)^(?!.*a)b'}`, []string{`B`}, []string{`bA`, `cb`}},
		{`{$regex: 'a\Z'}`, []string{`ba`}, []string{`ab`}},
		{`{$json: {a: 1}}`, []string{`'{"a":1,"b":2}'`}, []string{`'{"a":2}'`, `'{'`, `{a: 1}`}},
		{`{$not: null}`, []string{`0`, `""`}, []string{`null`}},
		{`{$either: [1, {a: 1}]}`, []string{`1`, `{a: 1}`}, []string{`2`}},
		{`{$exactly: {a: {$b: 1}}}`, []string{`{a: {$b: 1}}`}, []string{`{a: {$b: 1}, c: 2}`, `null`}},
		{`{$patch: replace, a: 1}`, []string{`{$patch: replace, a: 1}`}, []string{`{a: 1}`}},
	} {
		for _, value := range test.matching {
			if err := Match(parse(t, test.pattern), parse(t, value)); err != nil {
				t.Errorf("%s against %s: %v", value, test.pattern, err)
			}
		}
		for _, value := range test.mismatching {
			if err := Match(parse(t, test.pattern), parse(t, value)); err == nil || errors.Is(err, ErrInvalid) {
				t.Errorf("%s against %s: got %v, want a mismatch", value, test.pattern, err)
			}
		}
	}
}

func TestMatchNamesThePlace(t *testing.T) {
	err := Match(parse(t, `{a: [{b: 1}]}`), parse(t, `{a: [{b: 2}]}`))
	if want := ".a[0].b: want 1, got 2"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestMistakesNeverMatch(t *testing.T) {
	for _, pattern := range []string{`{$not: {$hass: [1]}}`, `{a: [{$lacks: 1}]}`, `{$not: {$regex: "("}}`, `{$regex: 1}`, `{$regex: "(?=a"}`, `{$regex: "a(?=b)"}`} {
		if err := Match(parse(t, pattern), nil); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: got %v, want ErrInvalid", pattern, err)
		}
	}
}
