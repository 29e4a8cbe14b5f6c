package frontier

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier/driver"
	"github.com/nazik-go/nazik/internal/hostkey"
	"github.com/nazik-go/nazik/internal/localstore"
)

// spellings maps each key to other URLs that have it. No two keys are alike.
var spellings = map[string][]string{
	"http://a.test/": {
		"http://a.test", "HTTP://A.Test/", "http://a.test.:80/", "http://a.test:/", "http://a.test:080#x", "http://a.test?",
		"http://a.test/../..", "http://a.test/x/%2E%2e/.", "\uFEFF http://a.test/\r\n", "http://a.test/?utm_source=a&UTM_Medium&gclid=1",
	},
	"https://a.test/":              {"https://a.test:443"},
	"http://a.test:443/":           {"http://a.test:0443"},
	"http://u:p@a.test/":           {"http://u:%70@A.test"},
	"http://xn--bcher-kva.test/":   {"http://BÜCHER.test/", "http://b%C3%BCcher.test/"},
	"http://[2001:db8::1]:81/":     {"http://[2001:DB8:0::1]:81"},
	"http://a.test/p":              {"http://a.test/%70", "http://a.test/x/../p#/../y?z"},
	"http://a.test/P":              nil,
	"http://a.test/p/":             {"http://a.test/p/.", "http://a.test/p/q/.."},
	"http://a.test//p":             {"http://a.test//x/../p"},
	"http://a.test/.p/..q/...":     nil,
	"http://a.test/p%2Fq":          {"http://a.test/p%2fq"},
	"http://a.test/p/q":            nil,
	"http://a.test/%C3%BC%20%7C":   {"http://a.test/ü |", "http://a.test/%c3%bc%20%7c"},
	"http://a.test/50%25off%25":    {"http://a.test/50%off%"},
	"http://a.test/%2570":          {"http://a.test/%%370"},
	"http://a.test/?b=1&a=2":       {"http://a.test/?fbclid=x&b=%31&utm_id=y&a=2"},
	"http://a.test/?a=2&b=1":       nil,
	"http://a.test/?a=2%26b=1":     nil,
	"http://a.test/?q=utm_source":  nil,
	"http://a.test/?q=a+b/../&ref": nil,
	"": {
		"a.test", "/p", "//a.test/", "mailto:x@a.test", "ftp://a.test/", "javascript:go('http://a.test/')", "http://", "http:///p", "http://./",
		"http://:80/", "http://a b/", "http://a.test:x/", "http://a.test:65536/", "http://[::1/", `http://a.test\@b.test/`,
		"http://a.test/\x00x", "http://a.test/?a\nb", "http://a.test/#\x1b[2J", "/go?to=http://a.test/",
	},
}

func TestKey(t *testing.T) {
	for key, urls := range spellings {
		for _, url := range append(urls, key) {
			assert.Equal(t, key, Key(url), url)
		}
	}
}

func FuzzKey(f *testing.F) {
	for key, urls := range spellings {
		for _, url := range append(urls, key) {
			f.Add(url)
		}
	}
	f.Fuzz(func(t *testing.T, raw string) {
		key := Key(raw)
		if key == "" {
			return
		}
		_, err := url.Parse(key)
		require.NoError(t, err)
		u, err := url.Parse(trim(raw))
		if err != nil {
			return
		}
		// The host is the one that net/http dials, and that fetch paces.
		origin, _ := cutOrigin(trim(raw))
		s, _ := parseSite(origin)
		require.Equal(t, hostkey.Of(u.Host), s.host)
		if _, plain := plainHost(origin); plain {
			require.Equal(t, key, Key(key))
			require.Equal(t, key, Key(strings.ToUpper(origin)+trim(raw)[len(origin):]))
		}
	})
}

// IDs and payloads lie in stores, so they must not change unnoticed.
func TestStoredForms(t *testing.T) {
	f, err := New(Config{Store: localstore.NewMemory()})
	require.NoError(t, err)
	b := f.newBatch(driver.Submit, []Item{{URL: "https://a.test/p#f", Priority: 7, Depth: 3, Data: []byte("d")}})
	assert.Equal(t, driver.Record{ID: 0xc3b3730ace467bd5, Priority: 7, Payload: []byte("\x01\x51\x06\x02d/p#f")}, b.Entries[0].Record)
}

func FuzzPayload(f *testing.F) {
	f.Add("https://www.a.test/p", "a.test", 3, uint8(2), []byte("\x01\x3f\x02\x02\x02\x02\x02a\x02b/"))
	f.Fuzz(func(t *testing.T, url, host string, depth int, n uint8, data []byte) {
		_, _ = parseVisit(driver.Record{Payload: data}, host)
		if len(data) == 0 {
			data = nil
		}
		want := visit{
			URL: url, Priority: -depth, Depth: depth, Data: data,
			tries: int(n), hops: int(n / 2), interval: time.Duration(n) * time.Hour, validators: data,
		}
		got, err := parseVisit(want.replace(driver.Record{}, host), host)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}
