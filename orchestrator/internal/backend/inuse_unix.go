//go:build unix

package backend

import (
	"os"
	"syscall"
)

// InUse reports whether some Terraform holds the lock of a local state right now.
func (l Location) InUse() bool {
	file, err := os.Open(l.Path())
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}
