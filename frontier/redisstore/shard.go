package redisstore

import (
	"crypto/rand"
	"hash/crc32"
	"strconv"
	"time"
)

// shardKeys are the keys of a shard, in the order in which the script takes them.
var shardKeys = []struct{ name, kind string }{
	{"shard", "hash"}, {"hosts", "hash"}, {"states", "hash"}, {"ready", "zset"}, {"leases", "zset"},
	{"queue", "zset"}, {"seen", "hash"}, {"shared", "list"}, {"shared-set", "set"}, {"reply:", "string"},
}

// A shard is one part of the store. Store.mu guards pending and view.
type shard struct {
	keys    []string
	pending []*op
	view    view
}

// A view is what a shard last said of itself. Times are on this machine's
// clock, and late rather than early.
type view struct {
	at      time.Time // zero before the first
	changes int
	urls    int
	host    time.Time // when its first host falls or fell due, or zero
	lease   time.Time // when its first lease expires, or zero
}

// due returns when the shard has a claim to give, or zero.
func (v view) due() time.Time {
	if v.host.IsZero() || !v.lease.IsZero() && v.lease.Before(v.host) {
		return v.lease
	}
	return v.host
}

// newShards gives the i-th of n shards the lowest number as its hash tag that
// falls in the i-th n-th of the slots. Tags taken at random would leave some
// Cluster nodes with twice the load of others.
func newShards(prefix string, n int) []*shard {
	shards, client := make([]*shard, n), rand.Text()
	for number, left := 0, n; left > 0; number++ {
		tag := strconv.Itoa(number)
		i := slot(tag) * n / slots
		if shards[i] != nil {
			continue
		}
		sh := new(shard)
		for _, k := range shardKeys {
			sh.keys = append(sh.keys, prefix+":{"+tag+"}:"+k.name)
		}
		sh.keys[len(sh.keys)-1] += client
		shards[i] = sh
		left--
	}
	return shards
}

const slots = 16384

// slot is the Cluster specification's CRC16 (XMODEM), which go-redis keeps to itself.
func slot(tag string) int {
	var crc uint16
	for _, c := range []byte(tag) {
		crc ^= uint16(c) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % slots
}

func (s *Store) shardOf(host string) *shard {
	// A CRC is linear, so alike names differ in few ways; the product mixes them.
	mixed := crc32.ChecksumIEEE([]byte(host)) * 0x9e3779b1
	return s.shards[uint64(mixed)*uint64(len(s.shards))>>32]
}
