package crawl

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
)

const chunkSize = 32 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A body is a response's bytes, in pooled chunks that count against a budget.
// A page is read whole before it is parsed: that frees the host sooner, and a
// page that never ends costs its bytes alone, not all the links in them.
type body struct {
	budget *budget
	share  share

	mu       sync.Mutex // guards what follows against a Result that outlives its handler
	chunks   [][]byte
	released bool
}

// fill reads r to its end.
func (b *body) fill(ctx context.Context, r io.Reader) error {
	for {
		last := len(b.chunks) - 1
		if last < 0 || len(b.chunks[last]) == chunkSize {
			if err := b.budget.take(ctx, &b.share, chunkSize); err != nil {
				return err
			}
			b.chunks = append(b.chunks, chunks.Get().(*[chunkSize]byte)[:0])
			last++
		}
		chunk := b.chunks[last]
		n, err := r.Read(chunk[len(chunk):chunkSize])
		b.chunks[last] = chunk[:len(chunk)+n]
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (b *body) reader() io.Reader { return new(net.Buffers(slices.Clone(b.chunks))) }

func (b *body) bytes() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.released {
		return nil, fmt.Errorf("%w: Body must be called before the handler returns", ErrNotRead)
	}
	return bytes.Join(b.chunks, nil), nil
}

// release may be called twice.
func (b *body) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, chunk := range b.chunks {
		chunks.Put((*[chunkSize]byte)(chunk[:chunkSize]))
	}
	b.chunks, b.released = nil, true
	b.budget.release(&b.share)
}
