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
	batches := make(chan []request) // unbuffered, since sorted reuses its batches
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
// A batch is overwritten once the one after it has been taken.
func sorted(inputs iter.Seq[*input]) iter.Seq[[]request] {
	return func(yield func([]request) bool) {
		var held, late, spare []request // held is in order, and late would break that
		size := 0
		for in := range inputs {
			if len(held) == 0 || in.time >= held[len(held)-1].time {
				held = append(held, in.request)
			} else {
				late = append(late, in.request)
			}
			if size += in.size; size < sortWindow {
				continue
			}
			batch := mergeIn(held, late)
			cut := len(batch) / 2
			if size /= 2; in.time < batch[cut].time {
				// Time has gone back, as between rotated logs in one pipe.
				cut, size = len(batch), 0
			}
			if !yield(batch[:cut]) {
				return
			}
			held, late, spare = append(spare[:0], batch[cut:]...), late[:0], batch
		}
		yield(mergeIn(held, late))
	}
}

// mergeIn puts the late requests in their places among those that are in order.
func mergeIn(ordered, late []request) []request {
	slices.SortStableFunc(late, func(a, b request) int { return cmp.Compare(a.time, b.time) })
	i := len(ordered) - 1
	ordered = append(ordered, late...)
	for j, r := range slices.Backward(late) {
		for ; i >= 0 && ordered[i].time > r.time; i-- {
			ordered[i+j+1] = ordered[i]
		}
		ordered[i+j+1] = r
	}
	return ordered
}
