package service

import (
	"context"
	"errors"
	"fmt"

	"tokeny/internal/service/oauth"
)

// Login logs in to a remote service through the browser, and then connects it afresh.
func (m *Manager) Login(ctx context.Context, name string) error {
	m.Start(name)
	m.Wait(ctx, name) // the server's refusal says where to log in
	var session *oauth.Session
	var log *journal
	problem := errUnknown(name)
	m.each([]string{name}, func(s *service) {
		session, log = s.auth, s.log
		switch {
		case s.spec.URL == "":
			problem = fmt.Errorf("%s runs on this computer and has no login", name)
		case s.state == Disabled || errors.As(s.fault.cause, new(entryError)):
			problem = s.unavailable()
		default:
			problem = fmt.Errorf("%s has an Authorization header, which it uses instead of a login", name)
		}
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if session == nil {
		return problem
	}
	if err := session.Login(ctx, m.options.OpenURL); err != nil {
		log.note("The login failed: %v", err)
		return log.maskError(err)
	}
	m.Restart(name)
	m.Wait(ctx, name)
	return nil
}

// Logout forgets a service's login. Call it when a service is removed, too.
func (m *Manager) Logout(name string) error {
	err := oauth.Forget(m.options.Secrets, name)
	m.each([]string{name}, func(s *service) {
		if s.auth != nil {
			s.restart()
		}
	})
	return err
}
