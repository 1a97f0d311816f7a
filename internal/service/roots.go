package service

import (
	"bytes"
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const rootsPatience = 500 * time.Millisecond // a server need not ask for its roots at all

// roots is the workspace that a service has been offered.
type roots struct {
	mu      sync.Mutex
	current atomic.Pointer[offered]
	settled bool
}

type offered struct {
	uri     string
	fetched chan struct{}
}

func fileURI(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}

func (r *roots) offer(client *mcp.Client, dir string) {
	previous := r.current.Load()
	if dir == "" || previous != nil && previous.uri == fileURI(dir) {
		return
	}
	r.current.Store(&offered{uri: fileURI(dir), fetched: make(chan struct{}, 1)})
	if r.settled = false; previous != nil {
		client.RemoveRoots(previous.uri)
	}
	client.AddRoots(&mcp.Root{URI: fileURI(dir), Name: filepath.Base(dir)})
}

// observe notices the reply that gives the server its current root.
func (r *roots) observe(sent bool, payload []byte) {
	if current := r.current.Load(); sent && current != nil && bytes.Contains(payload, []byte(`"roots":[`)) && bytes.Contains(payload, []byte(current.uri+`"`)) {
		signal(current.fetched)
	}
}

// useWorkspace makes dir the root, and lets an older server fetch it before the call that relies on it.
func (l *link) useWorkspace(ctx context.Context, dir string) {
	if !l.owner.spec.Roots {
		return
	}
	l.roots.mu.Lock()
	defer l.roots.mu.Unlock()
	l.roots.offer(l.client, dir)
	if current := l.roots.current.Load(); current != nil && !l.roots.settled && !l.modern() {
		l.roots.settled = true
		select {
		case <-current.fetched:
			time.Sleep(50 * time.Millisecond) // it checks the folder in the background, and never says when it is done
		case <-time.After(rootsPatience):
		case <-ctx.Done():
		}
	}
}
