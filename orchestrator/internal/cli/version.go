package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is what the Go toolchain recorded: a tag, or the time and hash of a commit.
func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s/%s", module, runtime.GOOS, runtime.GOARCH)
}
