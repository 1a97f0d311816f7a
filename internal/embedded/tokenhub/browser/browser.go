// Package browser shows a page in the installed Chrome or Chromium, and reports its state.
//
// The browser has no network of its own: every request of every frame and worker is made for it, under the guard.
// Each capture has a fresh profile, and the browser's processes end with it.
package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	chrome "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"tokeny/internal/proc"
	"tokeny/internal/web"
)

const (
	patience        = 45 * time.Second
	loadingPatience = 20 * time.Second
	width, height   = 1280, 800
	tallestShot     = 4000
	mostProblems    = 20
)

//go:embed state.js
var stateScript string

// State is what a page shows.
type State struct {
	Title        string   `json:"title"`
	URL          string   `json:"url"`
	Headings     []string `json:"headings"`
	TextSnippets []string `json:"textSnippets"`
	Links        []struct {
		Text string `json:"text"`
		Href string `json:"href"`
	} `json:"links"`
	Buttons        []string `json:"buttons"`
	ConsoleErrors  []string `json:"consoleErrors"`
	FailedRequests []string `json:"failedRequests"`
	Elements       []struct {
		Ref  string `json:"ref"`
		Role string `json:"role"`
		Text string `json:"text"`
		Href string `json:"href,omitempty"`
		Name string `json:"name,omitempty"`
	} `json:"elements"`
}

// Capture is a page as it was seen.
type Capture struct {
	State      State   `json:"state"`
	Text       string  `json:"text"`
	Height     float64 `json:"height"`
	Screenshot []byte  `json:"-"` // PNG
}

// Browser is the program to use, and the guard to use it under.
type Browser struct {
	Program  string // empty for the installed one
	Launcher *proc.Launcher
	Guard    *web.Client
}

// options adds no switch for the sandbox: chromedp turns it off for root alone, whom Chrome refuses otherwise.
func (b Browser) options() ([]chromedp.ExecAllocatorOption, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(width, height),
		chromedp.NoInheritEnv, chromedp.Env(b.Launcher.Environ(nil)...),
		// What cannot be intercepted, such as a WebSocket, goes to a proxy whose name, like every other, does not resolve.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.ProxyServer("http://nowhere.invalid"),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"), chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-features", "Translate,MediaRouter,WebRtcHideLocalIpsWithMdns"), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-popup-blocking", false))
	if b.Program == "" {
		return options, nil
	}
	program, err := b.Launcher.Look(b.Program)
	return append(options, chromedp.ExecPath(program)), err
}

// Capture loads a page and waits briefly for its scripts to fill it.
func (b Browser) Capture(ctx context.Context, address string, screenshot bool) (*Capture, error) {
	target, err := web.ParseURL(address)
	if err == nil {
		err = b.Guard.Check(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	options, err := b.options()
	if err != nil {
		return nil, err
	}
	timed, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the page took more than %v", patience))
	defer cancel()
	allocator, end := chromedp.NewExecAllocator(timed, options...)
	defer end()
	quiet := func(string, ...any) {}
	tab, closeTab := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	defer closeTab()
	if err := chromedp.Do(tab); err != nil {
		return nil, fmt.Errorf("Chrome or Chromium could not be started; install one, or set its path in Settings or CHROME_PATH: %w", err)
	}
	v := &visit{tab: tab, relay: newRelay(b.Guard), loaded: make(chan struct{})}
	capture, err := v.run(target.String(), screenshot)
	if err != nil && timed.Err() != nil {
		err = context.Cause(timed)
	}
	return capture, err
}

type visit struct {
	tab     context.Context
	relay   *relay
	console problems
	loaded  chan struct{}
	once    sync.Once
}

func (v *visit) run(address string, screenshot bool) (*Capture, error) {
	err := errors.Join(chromedp.Listen(v.tab, v.hear), chromedp.ListenBrowser(v.tab, func(event any) {
		if paused, ok := event.(*fetch.EventRequestPaused); ok {
			go v.relay.serve(v.tab, paused)
		}
	}))
	if err == nil {
		_, err = chromedp.CallBrowser(v.tab, fetch.Enable, fetch.EnableParams{})
	}
	if err == nil {
		_, err = chromedp.CallBrowser(v.tab, chrome.SetDownloadBehavior, chrome.SetDownloadBehaviorParams{Behavior: "deny"})
	}
	if err == nil {
		err = v.load(address)
	}
	if err != nil {
		return nil, err
	}
	capture, err := chromedp.Run(v.tab, chromedp.Evaluate[Capture](stateScript))
	if err != nil {
		return nil, fmt.Errorf("the page could not be read: %w", err)
	}
	capture.State.ConsoleErrors, capture.State.FailedRequests = v.console.list(), v.relay.failures.list()
	if strings.HasPrefix(capture.State.URL, "chrome-error:") {
		return nil, fmt.Errorf("the page did not load: %s", strings.Join(capture.State.FailedRequests, "; "))
	}
	if screenshot {
		clip := &page.Viewport{Width: width, Height: max(1, min(capture.Height, tallestShot)), Scale: 1}
		shot, err := chromedp.Call(v.tab, page.CaptureScreenshot, page.CaptureScreenshotParams{Clip: clip, CaptureBeyondViewport: new(true)})
		capture.Screenshot = shot.Data
		return &capture, err
	}
	return &capture, nil
}

func (v *visit) load(address string) error {
	ctx, cancel := context.WithTimeout(v.tab, loadingPatience)
	defer cancel()
	outcome, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		return err
	case outcome.IsDownload:
		return errors.New(`that address is a download, not a page; use the source "web"`)
	case outcome.ErrorText != "":
		return fmt.Errorf("the page did not load: %s", strings.Join(append(v.relay.failures.list(), outcome.ErrorText), "; "))
	}
	select {
	case <-v.loaded:
		v.relay.awaitQuiet(v.tab)
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the page did not load within %v", loadingPatience)
	}
}

// hear runs on the goroutine that reads the browser's messages, so it must not wait for the browser.
func (v *visit) hear(event any) {
	switch event := event.(type) {
	case *page.EventDomContentEventFired:
		if v.relay.hasServed() { // the blank start page has such an event too
			v.once.Do(func() { close(v.loaded) })
		}
	case *page.EventJavascriptDialogOpening:
		go func() { _, _ = chromedp.Call(v.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) }() // it would block the page
	case *runtime.EventExceptionThrown:
		v.console.add(event.ExceptionDetails.Text + " " + describe(event.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" {
			v.console.add(describe(event.Args...))
		}
	}
}
