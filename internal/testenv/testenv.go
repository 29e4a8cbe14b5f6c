// Package testenv finds what tests need from outside the module, and starts
// real servers for them on loopback.
package testenv

import (
	"bufio"
	"compress/gzip"
	"encoding/json/v2"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Missing ends a test that lacks something which CI installs: it skips, or
// with CI=true fails.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed, and CI=true requires it", what)
	}
	tb.Skipf("%s is not installed", what)
}

// Program returns the path of an installed program, or calls [Missing].
func Program(tb testing.TB, name string) string {
	tb.Helper()
	// Debian keeps servers in /usr/sbin, which only root has on its PATH.
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(tb, name)
	return ""
}

// Corpus returns the path of a file in the outside test data, which is the
// folder that NAZIK_CORPUS names. It skips the test when that is unset.
func Corpus(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("NAZIK_CORPUS")
	if dir == "" {
		tb.Skip("NAZIK_CORPUS does not name the folder of outside test data")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Records reads a file of the corpus that holds one JSON object a line,
// gzipped if its name ends in .gz. A []byte field reads base64.
func Records[T any](tb testing.TB, name string) []T {
	tb.Helper()
	f, err := os.Open(Corpus(tb, name))
	require.NoError(tb, err)
	defer f.Close()
	var r io.Reader = f
	if strings.HasSuffix(name, ".gz") {
		r, err = gzip.NewReader(f)
		require.NoError(tb, err)
	}
	var records []T
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var record T
		require.NoError(tb, json.Unmarshal(lines.Bytes(), &record))
		records = append(records, record)
	}
	require.NoError(tb, lines.Err())
	require.NotEmpty(tb, records)
	return records
}
