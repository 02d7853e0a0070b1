package input

// maxPendingJobs bounds the jobs that have been started and not yet committed.
const maxPendingJobs = 32

// pipeline runs the slow part of each job on a goroutine of its own, and commits the results
// on the caller's goroutine, in the order in which the jobs were started.
type pipeline struct {
	// pending has a channel for each job, on which its commit function arrives.
	pending []chan func()
}

// start calls prepare on another goroutine. A later call of start or wait calls the function that it returns.
func (p *pipeline) start(prepare func() (commit func())) {
	done := make(chan func(), 1)
	go func() { done <- prepare() }()
	p.pending = append(p.pending, done)
	if len(p.pending) > maxPendingJobs {
		p.commitOldest()
	}
}

// wait commits every job that has been started.
func (p *pipeline) wait() {
	for len(p.pending) > 0 {
		p.commitOldest()
	}
}

func (p *pipeline) commitOldest() {
	commit := <-p.pending[0]
	p.pending = p.pending[1:]
	commit()
}
