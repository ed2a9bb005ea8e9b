//go:build real && !linux

package daemon

import "syscall"

// dieWithParent needs a parent-death signal, which only Linux has.
func dieWithParent(*syscall.SysProcAttr) {}
