package proc

import (
	"strings"

	"golang.org/x/sys/windows/registry"
)

// loginPath reads the PATH that a new terminal would get, which installers write to the registry.
func (l *Launcher) loginPath() string {
	return strings.Trim(registryPath(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`)+
		";"+registryPath(registry.CURRENT_USER, "Environment"), ";")
}

func registryPath(root registry.Key, name string) string {
	key, err := registry.OpenKey(root, name, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	path, _, _ := key.GetStringValue("Path")
	path, _ = registry.ExpandString(path)
	return path
}
