package window

import (
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"tokeny/internal/conversation"
	"tokeny/internal/doctor"
	"tokeny/internal/gateway"
	"tokeny/internal/host"
	"tokeny/internal/importer"
	"tokeny/internal/secret"
	"tokeny/internal/settings"
	"tokeny/internal/usage"
)

// Desktop is what only the toolkit can do. A dialog that is cancelled returns nothing, and no error.
type Desktop interface {
	Emit(name, data string)
	Copy(text string) error
	Pasted() Pasted
	PickFolder(start string) (string, error)
	PickFiles() ([]string, error)
	PickSavePath(suggestedName string) (string, error)
}

// Pasted is what the clipboard holds that the page cannot see.
type Pasted struct {
	Paths []string `json:"paths"`
	Image []byte   `json:"image"`
}

// Commands is everything that the page can ask for.
func Commands(h *host.Host, desktop Desktop) map[string]any {
	chats, console, set, services := h.Chats, h.Console, h.Settings, h.Services
	return map[string]any{
		"snapshot": h.Events.Snapshot, "keepRunning": sync.OnceFunc(h.KeepRunning), "overview": h.Overview, "openLink": h.OpenLink, "openFolder": h.OpenFolder,
		"copy": desktop.Copy, "pasted": desktop.Pasted, "pickFolder": desktop.PickFolder, "pickFiles": desktop.PickFiles,

		"listChats": chats.List, "searchChats": chats.Search, "openChat": chats.Open, "configureChat": chats.Configure,
		"renameChat": chats.Rename, "pinChat": chats.Pin, "deleteChat": chats.Delete, "restoreChat": chats.Restore,
		"send": chats.Send, "regenerate": chats.Regenerate, "continueChat": chats.Continue, "stop": chats.Stop,
		"answer": chats.Answer, "switchBranch": chats.SwitchBranch, "undo": chats.Undo,
		"gauge": chats.Gauge, "countTokens": conversation.CountTokens, "draft": chats.Draft, "saveDraft": chats.SaveDraft,
		"attach": chats.Attach, "attachFile": chats.AttachFile, "attachMention": chats.AttachSuggested,
		"suggest": chats.Suggest, "promptText": chats.PromptText,
		"readStored": console.ReadStored, "storedImage": console.StoredImage, "fetchImage": console.FetchImage,

		"providerPresets": settings.Presets, "detectProviders": set.Detect, "listProviders": set.Providers,
		"saveProvider": set.SaveProvider, "removeProvider": set.RemoveProvider, "testProvider": set.TestProvider,
		"listModels": set.Models, "setDefaultModel": set.SetDefaultModel,
		"modelInfo": set.Published, "modelOverride": set.Override, "setModelOverride": set.SetOverride,
		"setTheme": set.SetTheme, "setInstructions": set.SetInstructions, "setLimits": set.SetLimits,
		"setDenied": set.SetDenied, "setGateway": set.SetGateway, "gatewaySnippets": func() map[string]string { return gateway.Snippets(h) },
		"listGrants": console.Grants, "revokeGrant": console.Revoke, "listSkills": h.Toolbox.Skills.List,
		"usage": func(days int) (usage.Report, error) { return usage.Read(h.DB, days, time.Now()) },

		"listServices": console.Services, "serviceForm": console.Form, "saveService": console.Save, "removeService": console.Remove,
		"enableService": set.SetServiceEnabled, "reorderServices": set.ReorderServices, "saveEmbedded": set.SaveEmbedded,
		"restartService": services.Restart, "cancelService": services.Cancel, "login": services.Login, "logout": services.Logout,
		"servicePresets": importer.Presets, "addPreset": console.AddPreset, "paste": console.Paste, "looksSecret": secret.Looks,
		"importSources": console.Sources, "importServices": console.Import,
		"listTools": console.Tools, "enableTool": set.SetToolEnabled, "pinTool": set.SetToolPinned, "tryTool": console.Try,
		"listResources": console.Resources, "readResource": console.ReadResource, "listPrompts": console.Prompts,
		"serviceLog": services.LogsAfter,
		"checkEnvironment": func(ctx context.Context) []doctor.Row {
			return console.CheckEnvironment(ctx, func(row doctor.Row) {
				text, _ := json.Marshal(row) // it holds only text
				desktop.Emit("runtime", string(text))
			})
		},

		"exportChat": func(chatID, format string) (string, error) {
			text, err := chats.Export(chatID, format)
			return save(desktop, "chat-"+chatID+map[string]string{"markdown": ".md", "json": ".json"}[format], []byte(text), err)
		},
		"exportServices": func() (string, error) {
			text, err := console.Export()
			return save(desktop, "mcp-services.json", []byte(text), err)
		},
		"exportUsage": func(days int) (string, error) {
			report, err := usage.Read(h.DB, days, time.Now())
			return save(desktop, "tokeny-usage.csv", []byte(report.CSV()), err)
		},
		"saveStored": func(uri string) (string, error) {
			_, data, err := h.Toolbox.Env.Results.Get(uri)
			return save(desktop, "result.txt", data, err)
		},
	}
}

// save asks where to put data, unless making it failed, and returns the path.
func save(desktop Desktop, name string, data []byte, err error) (string, error) {
	if err != nil {
		return "", err
	}
	path, err := desktop.PickSavePath(name)
	if err != nil || path == "" {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}
