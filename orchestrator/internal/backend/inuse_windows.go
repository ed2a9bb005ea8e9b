package backend

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// InUse reports whether some Terraform holds the lock of a local state right now.
func (l Location) InUse() bool {
	_, err := os.ReadFile(l.Path())
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
