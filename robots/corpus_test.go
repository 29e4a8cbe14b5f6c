package robots_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/robots"
)

type query struct {
	Agent   string `json:"agent"`
	URL     string `json:"url"`
	Allowed bool   `json:"allowed"`
}

func TestCorpusCases(t *testing.T) {
	type record struct {
		query
		Robots []byte `json:"robots_b64"`
	}
	for _, name := range []string{"robots/spec-cases.jsonl", "robots/reported-cases.jsonl"} {
		cases := testenv.Records[record](t, name)
		require.NotEmpty(t, cases)
		for i, c := range cases {
			d := robots.Parse(c.Robots).For(c.Agent).Explain(c.URL)
			assert.Equal(t, c.Allowed, d.Allowed, "%s:%d: %v: %v", name, i+1, c.query, d)
		}
	}
}

func TestCorpusRealFiles(t *testing.T) {
	type site struct {
		Site    string  `json:"site"`
		Robots  []byte  `json:"robots_b64"`
		Queries []query `json:"queries"`
	}
	sites := testenv.Records[site](t, "robots/real.jsonl.gz")
	require.NotEmpty(t, sites)
	for _, s := range sites {
		file := robots.Parse(s.Robots)
		assert.False(t, file.Truncated(), s.Site)
		extracts := map[string]*robots.Rules{}
		for _, q := range s.Queries {
			d := file.For(q.Agent).Explain(q.URL)
			assert.Equal(t, q.Allowed, d.Allowed, "%s: %v: %v", s.Site, q, d)
			if extracts[q.Agent] == nil {
				extracts[q.Agent] = robots.Parse(file.Extract(q.Agent)).For(q.Agent)
			}
			assert.Equal(t, d, extracts[q.Agent].Explain(q.URL), "%s, extracted: %v", s.Site, q)
		}
	}
}
