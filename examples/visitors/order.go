package main

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"
)

// sortWindow is how many bytes of log are sorted at once. Half are held back for
// the next round, so a line may stand some 20,000 lines from its place. Apache
// writes a line when the answer ends but stamps it with the request's start, and
// nginx's workers each flush a buffer of their own.
const sortWindow = 8 << 20

// readInOrder calls add with each request from since on, oldest first. The inputs
// are read in another goroutine, which ctx can abandon in a read that blocks.
func readInOrder(ctx context.Context, inputs []*input, since time.Time, add func(*request)) error {
	batches := make(chan []request)
	go func() {
		defer close(batches)
		for batch := range sorted(merged(inputs)) {
			select {
			case batches <- batch:
			case <-ctx.Done():
				return
			}
		}
	}()
	for ctx.Err() == nil {
		select {
		case batch, more := <-batches:
			if !more && ctx.Err() == nil {
				return nil
			}
			for i := range batch {
				if batch[i].time >= since.Unix() {
					add(&batch[i])
				}
			}
		case <-ctx.Done():
		}
	}
	return errors.New("interrupted")
}

// merged yields, time after time, the input whose current request is the oldest.
func merged(inputs []*input) iter.Seq[*input] {
	return func(yield func(*input) bool) {
		var open []*input // sorted by time
		for _, in := range inputs {
			if in.start() {
				open = append(open, in)
			}
		}
		slices.SortStableFunc(open, func(a, b *input) int { return cmp.Compare(a.time, b.time) })
		for len(open) > 0 {
			// A log and its copy would make every robot seem twice as fast, so the
			// other inputs pass over this line if they stand at it too.
			oldest := open[0]
			var copies []*input
			for _, in := range open[1:] {
				if in.time > oldest.time {
					break
				} else if in.line == oldest.line {
					copies = append(copies, in)
				}
			}
			if !yield(oldest) {
				return
			}
			open = advance(open, oldest)
			for _, in := range copies {
				in.repeated++
				open = advance(open, in)
			}
		}
	}
}

// advance moves in to its next request, and to its new place among open.
func advance(open []*input, in *input) []*input {
	i := slices.Index(open, in)
	if !in.next() {
		return slices.Delete(open, i, i+1)
	}
	for ; i > 0 && in.time < open[i-1].time; i-- {
		open[i], open[i-1] = open[i-1], in
	}
	for ; i+1 < len(open) && in.time > open[i+1].time; i++ {
		open[i], open[i+1] = open[i+1], in
	}
	return open
}

// sorted yields the requests in batches, mending their order within sortWindow.
func sorted(inputs iter.Seq[*input]) iter.Seq[[]request] {
	return func(yield func([]request) bool) {
		var held []request
		size := 0
		for in := range inputs {
			held = append(held, in.request)
			if size += in.size; size < sortWindow {
				continue
			}
			batch := byTime(held)
			cut := len(batch) / 2
			if size /= 2; in.time < batch[cut].time {
				// Time has gone back, as between rotated logs in one pipe.
				cut, size = len(batch), 0
			}
			held = append(held[:0], batch[cut:]...)
			if !yield(batch[:cut]) {
				return
			}
		}
		yield(byTime(held))
	}
}

// byTime returns a copy of requests in a stable order of time. It sorts numbers
// that hold a time and an index, which are much quicker to move than requests.
func byTime(requests []request) []request {
	const indexBits = 24 // enough for the bytes of sortWindow, let alone its lines
	keys := make([]int64, len(requests))
	for i := range requests {
		keys[i] = requests[i].time<<indexBits | int64(i)
	}
	slices.Sort(keys)
	ordered := make([]request, len(keys))
	for i, key := range keys {
		ordered[i] = requests[key&(1<<indexBits-1)]
	}
	return ordered
}
