// Command bridge is the window's Go side without the toolkit.
//
// With no argument it serves the page's commands as JSON lines on stdio, which lets the browser tests drive the
// real host. With "types" it prints the TypeScript types of those commands.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"sync"

	"tokeny/internal/config"
	"tokeny/internal/host"
	"tokeny/internal/window"
)

func main() {
	home, err := config.FindHome()
	if err != nil {
		log.Fatal(err)
	}
	h := host.New(host.Options{Home: home, Window: true})
	page := &page{out: json.NewEncoder(os.Stdout), dialogs: make(chan []string)}
	if len(os.Args) > 1 && os.Args[1] == "types" {
		fmt.Print(typesOf(window.Commands(h, page)))
		return
	}
	defer h.Close()
	bridge := window.NewBridge(h, page)
	for in := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID         int
			Name, Args string
			Picked     []string
		}
		if in.Decode(&request) != nil {
			return
		}
		if request.Name == "" {
			page.dialogs <- request.Picked
			continue
		}
		go func() {
			reply, err := bridge.Call(context.Background(), request.Name, request.Args)
			if err != nil {
				page.send(map[string]any{"id": request.ID, "error": err.Error()})
				return
			}
			page.send(map[string]any{"id": request.ID, "reply": reply})
		}()
	}
}

// page hands what the toolkit would do to the other end of stdio.
type page struct {
	mu      sync.Mutex
	out     *json.Encoder
	dialogs chan []string
}

func (p *page) send(message map[string]any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.out.Encode(message) // the end of input ends the program
}

func (p *page) Emit(name, data string) { p.send(map[string]any{"event": name, "data": data}) }

func (p *page) Copy(text string) error {
	p.send(map[string]any{"copied": text})
	return nil
}

func (p *page) Pasted() window.Pasted { return window.Pasted{} } // Chromium shows the page everything

func (p *page) PickFiles() ([]string, error) {
	p.send(map[string]any{"dialog": true})
	return <-p.dialogs, nil
}

func (p *page) PickFolder(string) (string, error) {
	picked, err := p.PickFiles()
	return append(picked, "")[0], err
}

func (p *page) PickSavePath(name string) (string, error) { return p.PickFolder(name) }
