package hostkey_test

import (
	"fmt"
	"testing"

	"github.com/nazik-go/nazik/internal/hostkey"
	"github.com/stretchr/testify/assert"
)

func ExampleOf() {
	fmt.Println(hostkey.Of("Example.ORG.:8443"))
	// Output: example.org
}

func TestSpellingsShareAKey(t *testing.T) {
	for key, spellings := range map[string][]string{
		"example.org":           {"EXAMPLE.org", "example.org.", "example.org:80", "example.org:", "ｅxample。org"},
		"xn--bcher-kva.example": {"bücher.example", "BÜCHER.example.:443"},
		"127.0.0.1":             {"127.0.0.1:8080", "[::ffff:127.0.0.1]:80"},
		"::1":                   {"[::1]", "[0:0:0:0:0:0:0:1]:443"},
		"2001:db8::a":           {"[2001:DB8::A]"},
	} {
		for _, host := range append(spellings, key) {
			assert.Equal(t, key, hostkey.Of(host), host)
		}
	}
}
