package doctor

import (
	"os"
	"os/exec"
	"runtime"
)

// Runtime is something that services or tools run on.
type Runtime struct {
	Name, Label string
	Install     string // the recommended command on this system

	programs []string // to look for, best first
	commands []string // that a service may name
	hints    []string // in the command line of a service that needs it too
	minimum  string
}

// system is an operating system and its installer.
type system struct{ os, installer string }

func thisSystem() system {
	switch runtime.GOOS {
	case "windows":
		return system{"windows", "winget"}
	case "darwin":
		return system{"darwin", "brew"}
	}
	for _, installer := range []string{"apt", "dnf", "pacman", "zypper", "apk"} {
		if _, err := exec.LookPath("/usr/bin/" + installer); err == nil {
			return system{runtime.GOOS, installer}
		}
	}
	if _, err := os.Stat("/sbin/apk"); err == nil {
		return system{runtime.GOOS, "apk"}
	}
	return system{runtime.GOOS, "apt"}
}

// install words the command for a package, which names renames by installer.
func (s system) install(name string, names map[string]string) string {
	if renamed, ok := names[s.installer]; ok {
		name = renamed
	}
	return map[string]string{
		"winget": "winget install -e --id ", "brew": "brew install ", "apt": "sudo apt install ", "dnf": "sudo dnf install ",
		"pacman": "sudo pacman -S ", "zypper": "sudo zypper install ", "apk": "sudo apk add ",
	}[s.installer] + name
}

func runtimes(s system) []Runtime {
	type names = map[string]string
	node := s.install("nodejs npm", names{"winget": "OpenJS.NodeJS.LTS", "brew": "node", "zypper": "nodejs-default npm-default"})
	if s.installer == "apt" { // the Node.js of Debian and Ubuntu is often too old
		node = `curl -o- https://raw.githubusercontent.com/nvm-sh/nvm/v0.40.3/install.sh | bash && . ~/.nvm/nvm.sh && nvm install --lts`
	}
	uv := "curl -LsSf https://astral.sh/uv/install.sh | sh"
	git := s.install("git", names{"winget": "Git.Git"})
	shells, pythons := []string{"bash", "zsh", "sh"}, []string{"python3", "python"}
	browsers := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser"}
	switch s.os {
	case "darwin":
		git = "xcode-select --install"
		browsers = append(browsers, "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium")
	case "windows":
		uv = s.install("astral-sh.uv", nil)
		shells, pythons, browsers = []string{os.Getenv("ProgramFiles") + `\Git\bin\bash.exe`, "pwsh", "powershell"}, []string{"python", "py", "python3"}, nil
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"} {
			browsers = append(browsers, os.Getenv(folder)+`\Google\Chrome\Application\chrome.exe`)
		}
	}
	return []Runtime{
		{Name: "shell", Label: "Bash / shell", programs: shells, commands: []string{"bash", "sh"}, Install: s.install("bash", names{"winget": "Git.Git"})},
		{Name: "node", Label: "Node.js", programs: []string{"node"}, commands: []string{"node", "npx", "npm"}, minimum: "18", Install: node},
		{Name: "npx", Label: "npx", programs: []string{"npx"}, commands: []string{"npx"}, Install: node},
		{Name: "python", Label: "Python", programs: pythons, commands: []string{"python", "py", "pip", "pipx"}, minimum: "3.10",
			Install: s.install("python3", names{"winget": "Python.Python.3.13", "brew": "python", "pacman": "python"})},
		{Name: "uv", Label: "uv", programs: []string{"uv"}, commands: []string{"uv", "uvx"}, Install: uv},
		{Name: "git", Label: "Git", programs: []string{"git"}, commands: []string{"git"}, hints: []string{"mcp-server-git", "git+"}, Install: git},
		{Name: "docker", Label: "Docker", programs: []string{"docker"}, commands: []string{"docker"},
			Install: s.install("docker", names{"winget": "Docker.DockerDesktop", "brew": "--cask docker-desktop", "apt": "docker.io", "dnf": "moby-engine"})},
		{Name: "chrome", Label: "Chrome / Chromium", programs: browsers, hints: []string{"playwright", "puppeteer", "chrome-devtools"},
			Install: s.install("chromium", names{"winget": "Google.Chrome", "brew": "--cask google-chrome"})},
	}
}
