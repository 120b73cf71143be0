package repocheck

import (
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/internal/cli"
)

var (
	codeFence = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan  = regexp.MustCompile("`[^`]*`")
)

// TestMain moves to the repository's root, where every path in these tests starts.
func TestMain(m *testing.M) {
	if err := os.Chdir("../.."); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestEveryFlagIsDocumented(t *testing.T) {
	reference := textOf(t, "docs/reference.md")
	var usage strings.Builder
	(&cli.Program{Out: &usage}).Run(t.Context(), []string{"--help"})
	for _, command := range mustFind(t, `(?m)^  (\w+(?: \w+)?)  `, usage.String()) {
		heading := "Flags of the other commands"
		switch command {
		case "version":
			continue
		case "serve":
			heading = "Flags of serve"
		}
		_, section, _ := strings.Cut(reference, "### "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		var help strings.Builder
		program := cli.Program{Out: &help, Err: &help}
		program.Run(t.Context(), strings.Fields(command+" --help"))
		for _, name := range mustFind(t, `(?m)^  (--?[\w-]+)`, help.String()) {
			if !strings.Contains(section, "`"+name+"`") {
				t.Errorf("docs/reference.md lacks graft %s %s under %q", command, name, heading)
			}
		}
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	var manual strings.Builder
	for _, page := range manualPages(t) {
		manual.WriteString(textOf(t, page))
	}
	documented := mustFind(t, "(?m)^\\| `(graft_[a-z_]+)[`{]", manual.String())
	source := goSource(t, false)
	named := mustFind(t, `"(graft_\w*[^_\W])"`, source)
	// Some packages join a prefix to the short names that they pass to a helper.
	for prefix, helper := range map[string]string{"graft_cache_": "cacheMetric", "graft_daemonset_": "gauge"} {
		for _, name := range mustFind(t, `\b`+helper+`\("(\w+)"`, source) {
			if !strings.HasPrefix(name, "graft_") {
				named = append(named, prefix+name)
			}
		}
	}
	for _, name := range named {
		if !slices.Contains(documented, name) {
			t.Errorf("no table in the manual has a row for the metric %s", name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(named, name) {
			t.Errorf("the manual has a row for the metric %s, which the source does not name", name)
		}
	}
}

func TestEveryKeyOfOursIsDocumented(t *testing.T) {
	documented := mustFind(t, "`(graft\\.dev/[\\w-]+)", textOf(t, "docs/reference.md"))
	for _, key := range mustFind(t, `"(graft\.dev/[\w-]+)"`, goSource(t, false)) {
		if !slices.Contains(documented, key) {
			t.Errorf("docs/reference.md lacks %s", key)
		}
	}
}

func TestTheNamedGoldenTestsExist(t *testing.T) {
	tests := goSource(t, true)
	for _, name := range mustFind(t, "`(Test\\w+)`", textOf(t, "docs/compatibility.md")) {
		if !strings.Contains(tests, "func "+name+"(") {
			t.Errorf("docs/compatibility.md names %s, which does not exist", name)
		}
	}
}

func TestTheArchitecturesFunctionsAreWhereItSays(t *testing.T) {
	for _, row := range mustFind(t, "(?m)^\\| (`\\w+` \\| `[\\w/]+\\.go`) \\|", textOf(t, "docs/architecture.md")) {
		name, file, _ := strings.Cut(strings.ReplaceAll(row, "`", ""), " | ")
		if !strings.Contains(file, "/") {
			file = "internal/sidecar/rollout/" + file
		}
		if !regexp.MustCompile(`(?m)^func (\(.*?\) )?` + name + `\(`).MatchString(textOf(t, file)) {
			t.Errorf("docs/architecture.md says that %s is in %s", name, file)
		}
	}
}

func TestLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+)\)`) // no colon, so no URL
	for _, page := range manualPages(t) {
		prose := codeSpan.ReplaceAllString(codeFence.ReplaceAllString(textOf(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, match[1])
			}
		}
	}
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range mustFind(t, `(?m)^#+ (.+)`, codeFence.ReplaceAllString(textOf(t, page), "")) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(pages, "README.md", "CONTRIBUTING.md", "CHANGELOG.md")
}

// goSource joins either the product's Go files or their unit tests.
func goSource(t *testing.T, tests bool) string {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && (path == "e2e" || len(path) > 1 && path[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && strings.HasSuffix(path, "_test.go") == tests:
			all.WriteString(textOf(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// mustFind returns the first group of each match. With none, a check would pass emptily.
func mustFind(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
