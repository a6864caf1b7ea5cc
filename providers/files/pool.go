package files

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
)

const (
	maxGrepWorkers = 8

	// maxQueuedJobs lets the walk run ahead, so that no worker waits for it.
	maxQueuedJobs = 128
)

// A grepPool searches files on several cores, until it has found more than a
// page or time runs short. Jobs leave the queue in order, and a worker finishes
// each that it takes. So the files searched are always the first so many.
type grepPool struct {
	ctx        context.Context // ends when no more jobs are wanted
	cancel     context.CancelFunc
	queue      chan *grepJob
	closeQueue func()
	workers    sync.WaitGroup

	mu       sync.Mutex
	reports  []*grepJob // the finished jobs that have a match or an error
	matches  int
	lastPath string // of all the finished jobs
	late     bool
	panicked any
}

func (s *scope) startGrepPool(ctx context.Context, q query) *grepPool {
	p := &grepPool{queue: make(chan *grepJob, maxQueuedJobs)}
	p.ctx, p.cancel = context.WithCancel(ctx)
	p.closeQueue = sync.OnceFunc(func() { close(p.queue) })
	isLate := outOfTime(ctx)
	for range min(runtime.GOMAXPROCS(0), maxGrepWorkers) {
		p.workers.Go(func() {
			defer p.keepPanic()
			scanner := s.newScanner(q)
			defer scanner.close()
			for p.ctx.Err() == nil {
				job, ok := <-p.queue
				if !ok {
					return
				}
				scanner.scan(ctx, job)
				job.dir.Close()
				p.record(job, q.page.Limit, isLate())
			}
		})
	}
	return p
}

// submit queues a job, and reports whether more are wanted.
func (p *grepPool) submit(job *grepJob) bool {
	job.dir.Hold()
	select {
	case p.queue <- job:
		return true
	case <-p.ctx.Done():
		job.dir.Close()
		return false
	}
}

func (p *grepPool) record(job *grepJob, limit int, late bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(job.matches) > 0 || job.err != nil {
		p.reports = append(p.reports, job)
		p.matches += len(job.matches)
	}
	p.lastPath = max(p.lastPath, job.name)
	p.late = p.late || late
	if p.matches > limit || late {
		p.cancel()
	}
}

// keepPanic carries a worker's panic to the request's own goroutine, where the
// Mux recovers it.
func (p *grepPool) keepPanic() {
	if cause := recover(); cause != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.panicked = cause
		p.cancel()
	}
}

// results waits for the workers, and returns the reports in order of path. If
// time ran short, it also returns the key from which to go on.
func (p *grepPool) results() (reports []*grepJob, stoppedAt string) {
	p.closeQueue()
	p.workers.Wait()
	if p.panicked != nil {
		panic(p.panicked)
	}
	if p.late {
		stoppedAt = position{p.lastPath, math.MaxInt}.key()
	}
	slices.SortFunc(p.reports, func(a, b *grepJob) int { return strings.Compare(a.name, b.name) })
	return p.reports, stoppedAt
}

// stop ends the workers, and drops the jobs that none took.
func (p *grepPool) stop() {
	p.cancel()
	p.closeQueue()
	p.workers.Wait()
	for job := range p.queue {
		job.dir.Close()
	}
}
