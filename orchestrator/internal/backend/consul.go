package backend

import "strings"

// Flat is the same state, reached without taking its lock. On consul, any command in a named
// workspace begins by taking it, so that a held lock could be neither read nor freed.
func (l Location) Flat() Location {
	if l.Type != "consul" || l.Workspace == "" || l.Workspace == DefaultWorkspace {
		return l
	}
	l = l.with("path", l.text("path")+"-env:"+l.Workspace)
	l.Workspace = DefaultWorkspace
	return l
}

// LockIsSession reports whether a lock is a Consul session. Its ID is the session's, and for
// some seconds after the session's end nobody can take the lock.
func (l Location) LockIsSession() bool { return l.Type == "consul" }

// Aside is an unused path on the same Consul. There `force-unlock` ends the session that it is
// given, and no more. At the state's own path it also deletes the lock, whoever holds it by then.
func (l Location) Aside() Location {
	l = l.Flat()
	return l.with("path", strings.TrimRight(l.text("path"), "/")+"/.unlock")
}
