package builtin

import (
	"encoding/base64"
	"os/exec"

	"golang.org/x/text/encoding/unicode"
)

const shellName = "PowerShell"

// shellCommand passes the command encoded, the one way in which its quotes arrive as they were written.
func shellCommand(command string) (program string, args []string) {
	program, err := exec.LookPath("pwsh")
	if err != nil {
		program = "powershell"
	}
	// PowerShell would otherwise print in the console's code page and turn every failure's exit code into 1.
	script := "[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); $ProgressPreference = 'SilentlyContinue'\n" +
		command + "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(script)) // never fails
	return program, []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-OutputFormat", "Text",
		"-EncodedCommand", base64.StdEncoding.EncodeToString(wide)}
}
