package orccrew

import (
	"strings"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsAndTasksAllRun(t *testing.T) {
	for _, threads := range []int{1, 2, 8} {
		crew := New(threads)
		var sum atomic.Int64
		crew.Each(20, func(i int) {
			crew.Each(50, func(j int) {
				crew.Wait(crew.Start(func() { sum.Add(int64(50*i + j)) }))
			})
		})
		crew.Stop()
		if sum.Load() != 999*1000/2 || crew.Err() != nil {
			t.Errorf("%d threads: sum %d, error %v", threads, sum.Load(), crew.Err())
		}
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	for name, work := range map[string]func(*Crew){
		"loop": func(c *Crew) { c.Each(100, func(int) { panic("on purpose") }) },
		"task": func(c *Crew) { c.Wait(c.Start(func() { panic("on purpose") })) },
	} {
		crew := New(3)
		work(crew)
		crew.Stop()
		if err := crew.Err(); err == nil || !strings.Contains(err.Error(), "on purpose") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
