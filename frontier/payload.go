package frontier

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// A visit is all that is stored with a URL.
type visit struct {
	Item
	tries      int
	hops       int           // redirects to its own key since it was last done
	interval   time.Duration // before its last revisit
	validators []byte
}

// A payload is the version, a byte of flags, the fields that the flags name in
// their order, and the URL. Numbers are signed varints, and bytes follow their
// length. The store keeps the priority.
const payloadVersion = 1

const (
	hasDepth = 1 << iota
	hasTries
	hasHops
	hasInterval
	hasData
	hasValidators

	// The two top bits choose one of these, which with the host goes before
	// the stored part of the URL. With 0 the URL is whole.
	prefixShift = iota
)

var prefixes = [4]string{1: "https://", 2: "http://", 3: "https://www."}

func (v *visit) append(dst []byte, host string) []byte {
	dst = append(dst, payloadVersion, 0)
	flags := len(dst) - 1
	for i, n := range [...]int64{int64(v.Depth), int64(v.tries), int64(v.hops), int64(v.interval)} {
		if n != 0 {
			dst[flags] |= hasDepth << i
			dst = binary.AppendVarint(dst, n)
		}
	}
	for i, b := range [...][]byte{v.Data, v.validators} {
		if len(b) > 0 {
			dst[flags] |= hasData << i
			dst = append(binary.AppendVarint(dst, int64(len(b))), b...)
		}
	}
	for i := 1; i < len(prefixes); i++ {
		if rest, ok := strings.CutPrefix(v.URL, prefixes[i]); ok && strings.HasPrefix(rest, host) {
			dst[flags] |= byte(i) << prefixShift
			return append(dst, rest[len(host):]...)
		}
	}
	return append(dst, v.URL...)
}

// replace returns the record that has v in place of what r holds.
func (v *visit) replace(r driver.Record, host string) driver.Record {
	r.Priority, r.Payload = v.Priority, v.append(nil, host)
	return r
}

var errDamaged = errors.New("it is damaged")

// parseVisit returns a visit that shares no memory with r.
func parseVisit(r driver.Record, host string) (visit, error) {
	p := r.Payload
	if len(p) < 2 {
		return visit{}, errDamaged
	}
	if p[0] != payloadVersion {
		return visit{}, fmt.Errorf("it has format version %d, and this program reads version %d", p[0], payloadVersion)
	}
	flags, p := p[1], p[2:]
	var numbers [prefixShift]int64
	var blobs [prefixShift][]byte
	for i := range numbers {
		if flags&(1<<i) == 0 {
			continue
		}
		n, size := binary.Varint(p)
		if size <= 0 || n < 0 && 1<<i != hasDepth {
			return visit{}, errDamaged
		}
		numbers[i], p = n, p[size:]
		if 1<<i >= hasData {
			if n > int64(len(p)) {
				return visit{}, errDamaged
			}
			blobs[i], p = bytes.Clone(p[:n]), p[n:]
		}
	}
	prefix := prefixes[flags>>prefixShift]
	if prefix == "" {
		host = ""
	}
	return visit{
		URL: prefix + host + string(p), Priority: r.Priority, Depth: int(numbers[0]), Data: blobs[4],
		tries: int(numbers[1]), hops: int(numbers[2]), interval: time.Duration(numbers[3]), validators: blobs[5],
	}, nil
}
