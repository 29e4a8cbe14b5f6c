package redisstore

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// The layouts in this file are those that the script calls RECORD, ENTRY and
// REFUSAL.

// idSize is the length of an ID at seven bits to the byte.
const idSize = 10

func appendRecord(dst []byte, r *driver.Record) []byte {
	for i := range idSize {
		dst = append(dst, byte(r.ID>>(7*i))&0x7f)
	}
	if r.Visited {
		dst = append(dst, '1', 0)
	} else {
		dst = append(dst, '0', 0)
	}
	start := len(dst)
	dst = appendLane(dst, int64(r.Priority))
	dst[start-1] = byte(len(dst) - start)
	return append(appendUint24(dst, len(r.Payload)), r.Payload...)
}

func appendUint24(dst []byte, n int) []byte { return append(dst, byte(n>>16), byte(n>>8), byte(n)) }

// zeroLane is the lane of priority 0. Other lanes lie as many letters before or
// after it as they have hexadecimal digits.
const zeroLane = 'm'

// appendLane appends text that sorts higher priorities first, and does not
// begin the text of any other priority.
func appendLane(dst []byte, priority int64) []byte {
	size, side := uint64(-priority), 1
	if priority > 0 {
		size, side = uint64(priority), -1
	}
	digits := (bits.Len64(size) + 3) / 4
	dst = append(dst, byte(zeroLane+side*digits))
	for i := digits - 1; i >= 0; i-- {
		dst = append(dst, "0123456789abcdef"[uint64(-priority)>>(4*i)&15])
	}
	return dst
}

var errDamaged = errors.New("redisstore: a stored record is damaged")

func parseRecord(s string) (driver.Record, error) {
	const laneAt = idSize + 2
	if len(s) < laneAt || s[laneAt-1] == 0 || len(s) < laneAt+int(s[laneAt-1])+3 {
		return driver.Record{}, errDamaged
	}
	lane := s[laneAt : laneAt+int(s[laneAt-1])]
	r := driver.Record{Visited: s[idSize] == '1', Payload: []byte(s[laneAt+len(lane)+3:])}
	for i := range idSize {
		r.ID |= uint64(s[i]) << (7 * i)
	}
	negated, err := strconv.ParseUint("0"+lane[1:], 16, 64)
	if err != nil {
		return driver.Record{}, errDamaged
	}
	if lane[0] < zeroLane {
		negated |= math.MaxUint64 << (4 * len(lane[1:]))
	}
	r.Priority = int(-negated)
	return r, nil
}

func appendEntry(dst []byte, e *driver.Entry) []byte {
	dst = append(append(dst, byte(len(e.Host))), e.Host...)
	dst = appendUint24(appendNumber(dst, e.Budget), 0)
	start := len(dst)
	dst = appendRecord(dst, &e.Record)
	appendUint24(dst[:start-3], len(dst)-start)
	return dst
}

func packRefusals(refused map[driver.Reason]int) []byte {
	var b []byte
	for reason, n := range refused {
		b = appendNumber(append(binary.BigEndian.AppendUint16(b, uint16(len(reason))), reason...), n)
	}
	return b
}

func appendNumber(dst []byte, n int) []byte {
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(float64(n)))
}

// micros rounds up, so that no rest is cut short.
func micros(d time.Duration) int64 {
	if d == driver.Forever {
		return -1
	}
	return (d + time.Microsecond - 1).Microseconds()
}

// A reply is a list of numbers and strings, read from its start.
type reply []any

func newReply(v any) reply {
	list, _ := v.([]any)
	return list
}

// next returns the zero value past the end.
func next[T int64 | string](r *reply) (v T) {
	if len(*r) > 0 {
		v, _ = (*r)[0].(T)
		*r = (*r)[1:]
	}
	return v
}

func (r *reply) int() int                { return int(next[int64](r)) }
func (r *reply) string() string          { return next[string](r) }
func (r *reply) duration() time.Duration { return time.Duration(next[int64](r)) * time.Microsecond }

// addCounts reads five counts, and adds them to c.
func (r *reply) addCounts(c *driver.Counts) {
	for _, n := range []*int{&c.Queued, &c.Leased, &c.Waiting, &c.Done, &c.Failed} {
		*n += r.int()
	}
}

func (r *reply) host() driver.HostStats {
	h := driver.HostStats{Host: r.string(), Mode: driver.Mode(r.int()), Rest: r.duration()}
	r.addCounts(&h.Counts)
	return h
}
