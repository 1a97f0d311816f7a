package service

import "cmp"

// State is where a service stands.
type State string

// The states. One that nothing has needed yet is Connecting, with Status.Started false.
const (
	Connecting   State = "connecting"
	Connected    State = "connected"
	Reconnecting State = "reconnecting"
	NeedsLogin   State = "needs-login"
	NeedsSetup   State = "needs-setup"
	Failed       State = "error"
	Disabled     State = "disabled"
)

// The transports.
const (
	Stdio    = "stdio"
	SSE      = "sse"
	HTTP     = "http"
	InMemory = "embedded"
)

// Status describes a service at one moment. Its texts hold no secrets.
type Status struct {
	Name         string     `json:"name"`
	Transport    string     `json:"transport"`
	State        State      `json:"state"`
	Started      bool       `json:"started"`
	Embedded     bool       `json:"embedded"`
	Error        string     `json:"error,omitempty"`
	Diagnosis    *Diagnosis `json:"diagnosis,omitempty"`
	Attempt      int        `json:"attempt,omitempty"`   // the retry that is running or comes next
	NextRetry    int64      `json:"nextRetry,omitempty"` // Unix milliseconds
	Progress     string     `json:"progress,omitempty"`  // what a starting server last said
	Binary       string     `json:"binary,omitempty"`    // the file that the command stands for
	Protocol     string     `json:"protocol,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Tools        int        `json:"tools"`
}

// Statuses describes every service, in order of priority.
func (m *Manager) Statuses() []Status {
	statuses := []Status{}
	m.each(nil, func(s *service) { statuses = append(statuses, s.status()) })
	return statuses
}

// Status describes one service.
func (m *Manager) Status(name string) (status Status, found bool) {
	m.each([]string{name}, func(s *service) { status, found = s.status(), true })
	return status, found
}

func (s *service) status() Status {
	return Status{
		Name: s.name, Transport: cmp.Or(s.memory.Transport, transports(s.spec, "")[0]), State: s.state, Started: s.wanted, Embedded: s.spec.Embedded != nil,
		Error: s.fault.text, Diagnosis: s.fault.diagnosis, Attempt: s.attempt, NextRetry: s.nextRetry, Progress: s.log.mask(s.progress),
		Binary: s.binary, Protocol: s.memory.Protocol, Instructions: s.memory.Instructions, Tools: len(s.memory.Tools),
	}
}
