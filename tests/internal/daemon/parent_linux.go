//go:build real

package daemon

import "syscall"

// dieWithParent covers a test binary that panics or times out, and so runs no cleanup.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
