package bench

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/internal/testenv"
)

func docsPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../examples/*/*.md"} {
		names, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, names, pattern)
		for _, name := range names {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			pages[name] = string(text)
		}
	}
	return pages
}

// docsProgram makes a block that is no whole file the body of a function that
// returns an error.
func docsProgram(block string) string {
	if regexp.MustCompile(`(?m)^package `).MatchString(block) {
		return block
	}
	const nazik = "github.com/nazik-go/nazik/"
	imports := ""
	for _, p := range []string{
		"context", "errors", "fmt", "net/http",
		nazik + "crawl", nazik + "fetch", nazik + "frontier", nazik + "frontier/boltstore", nazik + "meta", nazik + "robots",
	} {
		if regexp.MustCompile(`(?m)^[^/\n]*\b` + path.Base(p) + `\.[A-Z]`).MatchString(block) {
			imports += fmt.Sprintf("import %q\n", p)
		}
	}
	return "package block\n" + imports + "func _() error {\n" + block + "return nil\n}\n"
}

// The test is in this module because the docs also show code for the peers.
func TestDocsCodeCompiles(t *testing.T) {
	dir := t.TempDir()
	overlay := map[string]string{}
	var packages []string
	for name, text := range docsPages(t) {
		for i, block := range regexp.MustCompile("(?ms)^```go\r?\n(.*?)^```").FindAllStringSubmatch(text, -1) {
			id := fmt.Sprint(regexp.MustCompile(`\W+`).ReplaceAllString(strings.TrimLeft(name, "./\\"), "-"), "-", i+1)
			source := filepath.Join(dir, id+".go")
			require.NoError(t, os.WriteFile(source, []byte(docsProgram(block[1])), 0o600))
			overlay[filepath.Join(id, "block.go")] = source
			packages = append(packages, "./"+id)
		}
	}
	require.Greater(t, len(packages), 1) // go build keeps the result of a single package
	data, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	require.NoError(t, err)
	file := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(file, data, 0o600))
	out, err := exec.Command(testenv.Program(t, "go"), append([]string{"build", "-overlay", file}, packages...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	for name, text := range docsPages(t) {
		text = regexp.MustCompile("(?ms)^```.*?^```").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^:)#]+)[)#]`).FindAllStringSubmatch(text, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(name), link[1]))
			assert.NoError(t, err, "a link in %s", name)
		}
	}
}
