package planner

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// hostTools are the programs whose presence shapes system-level work.
const hostTools = `sudo doas systemctl launchctl docker podman apt-get dnf pacman apk brew xcodebuild wsl.exe
make cc go cargo node npm pnpm yarn bun python3 uv java mvn gradle ruby dotnet`

// hostFacts describes the machine to the planner. It starts no program, so nothing can prompt or change.
func hostFacts() []string {
	system := runtime.GOOS + "/" + runtime.GOARCH
	release, _ := os.ReadFile("/etc/os-release") // only Linux has one
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			system += ", " + strings.Trim(name, "\"'\n")
		}
	}
	exists := func(name string) bool { _, err := os.Stat(name); return err == nil }
	facts := []string{"System: " + system}
	for _, f := range []struct {
		what  string
		holds bool
	}{
		{"Running as root", os.Geteuid() == 0},
		{"In a container", exists("/.dockerenv") || exists("/run/.containerenv")},
		{"Under WSL", os.Getenv("WSL_DISTRO_NAME") != ""},
		{"systemd is running", exists("/run/systemd/system")},
		{"X11 or Wayland display", os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""},
	} {
		facts = append(facts, f.what+map[bool]string{true: ": yes", false: ": no"}[f.holds])
	}
	found := slices.DeleteFunc(strings.Fields(hostTools), func(name string) bool { return !proc.Installed(name) })
	return append(facts, "Common tools on PATH: "+strings.Join(found, ", "))
}
