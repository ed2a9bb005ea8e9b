//go:build !linux

package proc

// OutliveParent has nothing to undo here: only Linux kills a child with its parent.
func OutliveParent() {}

// Leader finds nothing here, since other processes' environments cannot be read.
func Leader(string) (ID, bool) { return ID{}, false }
