package service

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v4"

	"tokeny/internal/service/oauth"
)

const maxRetries = 10 // which take about two minutes

var errStopped = errors.New("the service was stopped")

// service is a service's shared state. Its methods are called with the manager's lock held.
type service struct {
	manager *Manager
	name    string
	log     *journal

	spec      Spec
	memory    memory
	wanted    bool // something has asked for it
	state     State
	fault     fault
	attempt   int
	nextRetry int64
	progress  string
	binary    string
	link      *link          // nil unless connected
	auth      *oauth.Session // of the latest attempt; it knows how the server wants a login
	changed   chan struct{}  // closed and replaced at each change

	stop      func() // nil when it has no owner
	wake      chan struct{}
	resting   bool // the owner waits for its next attempt, or for a use
	ownerDone <-chan struct{}
}

func (s *service) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
	if onChange := s.manager.options.OnChange; onChange != nil && !s.manager.closed {
		go onChange(s.name)
	}
}

func (s *service) start() {
	if !s.wanted {
		s.wanted = true
		s.restart()
	}
}

// halt dismisses the owner. From then on it changes nothing here, so an overtaken attempt is discarded.
func (s *service) halt() {
	if s.stop != nil {
		s.stop()
	}
	s.stop, s.link, s.resting, s.attempt, s.nextRetry, s.progress = nil, nil, false, 0, 0, ""
}

func (s *service) restart() {
	defer s.announce()
	s.halt()
	s.state, s.fault, s.auth = Connecting, fault{}, nil
	switch {
	case s.spec.Disabled:
		s.state = Disabled
	case s.spec.Problem != "":
		s.state, s.fault = Failed, fault{text: s.spec.Problem, diagnosis: &Diagnosis{Summary: s.spec.Problem, Action: ActionEdit}}
	case s.wanted && !s.manager.closed:
		ctx, cancel := context.WithCancelCause(context.Background())
		previous, done := s.ownerDone, make(chan struct{})
		s.stop, s.wake, s.ownerDone = func() { cancel(errStopped) }, make(chan struct{}, 1), done
		o := &owner{shared: s, manager: s.manager, log: s.log, ctx: ctx, spec: s.spec, wake: s.wake, protocol: s.memory.Protocol, transport: s.memory.Transport}
		s.manager.owners.Go(func() {
			defer close(done)
			if previous != nil {
				<-previous
			}
			o.run()
		})
	}
}

// hurry ends a rest, because the service is needed now.
func (s *service) hurry() {
	if s.stop == nil && !s.spec.Disabled && s.spec.Problem == "" {
		s.wanted = true
		s.restart()
	} else if s.resting {
		s.resume()
		s.wake <- struct{}{} // it is emptied before each rest
	}
}

func (s *service) resume() {
	if s.state != Reconnecting && s.nextRetry == 0 {
		s.state = Connecting
	}
	s.resting, s.nextRetry = false, 0
	s.announce()
}

// owner is the goroutine that keeps one service connected.
type owner struct {
	shared  *service // only through update
	manager *Manager
	log     *journal
	ctx     context.Context
	spec    Spec
	wake    chan struct{}

	protocol, transport string // what to try first
	retries             int
	hasConnected        bool
}

// update changes the shared state, unless this owner has been dismissed.
func (o *owner) update(change func(*service)) {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	if o.ctx.Err() == nil {
		change(o.shared)
	}
}

func (o *owner) run() {
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(500*time.Millisecond), backoff.WithMultiplier(2),
		backoff.WithRandomizationFactor(0.25), backoff.WithMaxInterval(30*time.Second), backoff.WithMaxElapsedTime(0))
	for o.ctx.Err() == nil {
		l, err := o.connect()
		if err == nil {
			since := time.Now()
			err = o.serve(l)
			// Connecting proves nothing: a server may crash right after each start.
			if l.served.Load() || time.Since(since) >= o.manager.limits.stable {
				o.retries = 0
				pauses.Reset()
			}
		}
		if o.ctx.Err() != nil {
			return
		}
		o.rest(o.diagnose(err), pauses)
	}
}

// serve offers a connection to callers until it ends, and returns the reason.
func (o *owner) serve(l *link) error {
	o.hasConnected, o.protocol, o.transport = true, l.protocol(), l.transport
	o.log.note("Connected over %s, protocol %s, %d tools", l.transport, l.protocol(), len(l.firstTools))
	o.update(func(s *service) {
		s.link, s.state, s.fault, s.attempt, s.progress = l, Connected, fault{}, 0, ""
		s.remember(memory{Transport: l.transport, Protocol: l.protocol(), Instructions: l.session.InitializeResult().Instructions, Tools: l.firstTools})
		s.announce()
	})
	l.watch()
	o.update(func(s *service) {
		s.link, s.state = nil, Reconnecting
		s.announce()
	})
	return l.close()
}

// rest shows a failure, and waits for the next attempt: at once, after a pause, or at the next use.
func (o *owner) rest(failure fault, pauses backoff.BackOff) {
	o.log.note("%s", failure.text)
	state, attempt := failure.state, 0
	var due <-chan time.Time
	var nextRetry int64
	if o.retries++; state == "" && o.retries > maxRetries {
		state = Failed
	} else if state == "" {
		var pause time.Duration
		if o.retries > 1 {
			pause = pauses.NextBackOff()
		}
		// One that has never worked is shown as an error straight away, while the attempts go on.
		if state = Failed; o.hasConnected {
			state = Reconnecting
		}
		attempt, due, nextRetry = o.retries, time.After(pause), time.Now().Add(pause).UnixMilli()
	}
	o.update(func(s *service) {
		select {
		case <-o.wake:
		default:
		}
		s.state, s.fault, s.attempt, s.nextRetry, s.progress, s.resting = state, failure, attempt, nextRetry, "", true
		s.announce()
	})
	select {
	case <-o.wake:
	case <-o.ctx.Done():
	case <-due:
		o.update(func(s *service) {
			if s.resting {
				s.resume()
			}
		})
	}
}
