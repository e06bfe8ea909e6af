package spill

import (
	"bytes"
	"container/heap"
)

// fanIn returns how many of the first runs can be merged within an operator's floor.
// Each needs a buffer and its largest record. Two always can, or merging would not end.
func (p *Pool) fanIn(runs []run) int {
	needed := 0
	for i, r := range runs {
		needed += p.blockBytes() + r.largest
		if needed > p.floor && i >= 2 {
			return i
		}
	}
	return len(runs)
}

// merge yields the records of some runs in order. Of equal keys, the earlier run's come first.
func (f *file) merge(runs []run, bufferBytes int) Records {
	return func(yield func(Record, error) bool) {
		var open cursorHeap
		for _, r := range runs {
			c := f.open(r, bufferBytes)
			found, err := c.advance()
			if err != nil {
				yield(Record{}, err)
				return
			}
			if found {
				heap.Push(&open, c)
			}
		}
		for len(open) > 0 && yield(open[0].current, nil) {
			found, err := open[0].advance()
			if err != nil {
				yield(Record{}, err)
				return
			}
			if found {
				heap.Fix(&open, 0)
			} else {
				heap.Pop(&open)
			}
		}
	}
}

// cursorHeap has the cursor with the next record on top.
type cursorHeap []*cursor

func (h *cursorHeap) Len() int      { return len(*h) }
func (h *cursorHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursorHeap) Push(c any)    { *h = append(*h, c.(*cursor)) }

func (h *cursorHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	order := bytes.Compare(a.current.Key, b.current.Key)
	return order < 0 || order == 0 && a.offset < b.offset
}

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
