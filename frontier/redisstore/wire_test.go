package redisstore

import (
	"bytes"
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier/driver"
)

func FuzzRecord(f *testing.F) {
	for _, p := range []int{0, 1, -1, 15, 16, -15, -16, 255, 256, math.MaxInt, math.MinInt} {
		f.Add(uint64(p), p, p/2+1, []byte("0123456789\x01\x01m"))
	}
	f.Fuzz(func(t *testing.T, id uint64, p, q int, payload []byte) {
		want := driver.Record{ID: id, Priority: p, Visited: q%2 == 0, Payload: append([]byte{}, payload...)}
		got, err := parseRecord(string(appendRecord(nil, &want)))
		require.NoError(t, err)
		assert.Equal(t, want, got)
		_, _ = parseRecord(string(payload))

		a, b := appendLane(nil, int64(p)), appendLane(nil, int64(q))
		assert.Equal(t, cmp.Compare(q, p), bytes.Compare(a, b))
		assert.Equal(t, p == q, bytes.HasPrefix(a, b))
	})
}

// These choices are part of the stored format.
func TestPlacement(t *testing.T) {
	assert.Equal(t, 0x31C3, slot("123456789"), "the example of the Cluster specification")
	s := Store{shards: newShards("p", 16)}
	assert.Equal(t, "p:{1}:shard", s.shardOf("example.org").keys[0])
}
