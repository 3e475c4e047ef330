// Package orccrew spreads one ORC writer's work over a fixed number of
// goroutines, of which the caller's is one. Whoever would wait works instead.
package orccrew

import (
	"sync"
	"sync/atomic"

	"github.com/wirecol/wirecol/internal/fault"
)

// queuedPerThread bounds the background tasks that wait for a goroutine.
const queuedPerThread = 4

// Crew runs loops and background tasks. A nil Crew runs them on the spot. A panic
// in either is kept for Err, and the rest of the work goes on.
type Crew struct {
	loops   chan *loop
	tasks   chan *Task
	stop    chan struct{}
	helpers sync.WaitGroup
	failure atomic.Pointer[fault.Error]
}

// New starts threads-1 goroutines. For one thread it returns nil.
func New(threads int) *Crew {
	if threads <= 1 {
		return nil
	}
	c := &Crew{
		loops: make(chan *loop, threads-1),
		tasks: make(chan *Task, queuedPerThread*threads),
		stop:  make(chan struct{}),
	}
	for range threads - 1 {
		c.helpers.Go(func() { c.guard(func() { c.workUntil(c.stop) }) })
	}
	return c
}

// Stop ends the goroutines and waits for them.
func (c *Crew) Stop() {
	if c != nil {
		close(c.stop)
		c.helpers.Wait()
	}
}

// Err returns the first panic of any loop or task.
func (c *Crew) Err() error {
	if c == nil || c.failure.Load() == nil {
		return nil
	}
	return c.failure.Load()
}

func (c *Crew) guard(work func()) {
	if err := fault.Guard(func() error { work(); return nil }); err != nil {
		c.failure.CompareAndSwap(nil, fault.From(err))
	}
}

// workUntil takes any work until done is closed. It cannot deadlock: work waits
// only for work that was started after it.
func (c *Crew) workUntil(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		default:
		}
		select {
		case <-done:
			return
		case l := <-c.loops:
			c.join(l)
		case t := <-c.tasks:
			c.run(t)
		}
	}
}

type loop struct {
	body       func(i int)
	n          int64
	next, left atomic.Int64
	done       chan struct{}
}

// Each calls body for 0 to n-1, in parallel, and returns when all have returned.
// The body may call Each again.
func (c *Crew) Each(n int, body func(i int)) {
	if c == nil || n < 2 {
		for i := range n {
			body(i)
		}
		return
	}
	l := &loop{body: body, n: int64(n), done: make(chan struct{})}
	l.left.Store(l.n)
	for range min(n-1, cap(c.loops)) {
		select {
		case c.loops <- l:
		default:
		}
	}
	c.join(l)
	c.workUntil(l.done)
}

func (c *Crew) join(l *loop) {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		c.guard(func() { l.body(int(i)) })
		if l.left.Add(-1) == 0 {
			close(l.done)
		}
	}
}

// Task is work in the background.
type Task struct {
	work    func()
	claimed atomic.Bool
	done    sync.WaitGroup
}

// Start queues work, which must not use the crew. If the queue is full, it does
// the work itself, which holds the producer back.
func (c *Crew) Start(work func()) *Task {
	if c == nil {
		work()
		return nil
	}
	t := &Task{work: work}
	t.done.Add(1)
	select {
	case c.tasks <- t:
	default:
		c.run(t)
	}
	return t
}

// Wait returns when the task is done, and does it if nobody has begun. Nil is fine.
func (c *Crew) Wait(t *Task) {
	if t != nil {
		c.run(t)
		t.done.Wait()
	}
}

func (c *Crew) run(t *Task) {
	if t.claimed.CompareAndSwap(false, true) {
		c.guard(t.work)
		t.done.Done()
	}
}
