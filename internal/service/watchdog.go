package service

import (
	"sync"
	"time"
)

// watchdog calls expire after too long a silence, or too long in all. Time spent waiting for the person
// counts towards neither.
type watchdog struct {
	idle, overall time.Duration

	mu       sync.Mutex
	timer    *time.Timer
	deadline time.Time
	holds    int
	heldAt   time.Time
}

func newWatchdog(idle, overall time.Duration, expire func(limit time.Duration, idle bool)) *watchdog {
	w := &watchdog{idle: idle, overall: max(idle, overall)}
	w.deadline = time.Now().Add(w.overall)
	w.timer = time.AfterFunc(idle, func() {
		w.mu.Lock()
		silent := w.idle == w.overall || time.Now().Before(w.deadline)
		w.mu.Unlock()
		if silent {
			expire(w.idle, true)
		} else {
			expire(w.overall, false)
		}
	})
	return w
}

// feed reports a sign of life.
func (w *watchdog) feed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holds == 0 {
		w.timer.Reset(min(w.idle, time.Until(w.deadline)))
	}
}

// hold stops the clock until release.
func (w *watchdog) hold() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holds++; w.holds == 1 {
		w.timer.Stop()
		w.heldAt = time.Now()
	}
}

func (w *watchdog) release() {
	w.mu.Lock()
	if w.holds--; w.holds == 0 {
		w.deadline = w.deadline.Add(time.Since(w.heldAt))
	}
	w.mu.Unlock()
	w.feed()
}

func (w *watchdog) held() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.holds > 0
}

func (w *watchdog) stop() { w.hold() }
