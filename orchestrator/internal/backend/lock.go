package backend

import (
	"fmt"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"
)

// Lock is the record that a lock's holder leaves in the backend.
type Lock struct {
	ID        string    `json:"ID"`
	Operation string    `json:"Operation"`
	Info      string    `json:"Info"`
	Who       string    `json:"Who"`
	Version   string    `json:"Version"`
	Created   time.Time `json:"Created"`
	Path      string    `json:"Path"`
}

// Who is the name under which a Terraform of ours takes locks.
var Who = sync.OnceValue(func() string {
	name := ""
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
})

func (l Lock) String() string {
	if l.Who == "" {
		return fmt.Sprintf("ID %s, holder not disclosed by the backend", l.ID)
	}
	return fmt.Sprintf("ID %s, held by %s for %s since %s", l.ID, l.Who, l.Operation, l.Created.UTC().Format(time.RFC3339))
}

// HolderIn finds the true holder in Terraform's "Error acquiring the state lock". Several backends
// print the caller's own record there, and then only what is certain is returned.
func (l Location) HolderIn(message string) (Lock, bool) {
	switch {
	case l.Hosted():
		return Lock{ID: l.HostedLockID()}, strings.Contains(message, "already locked")
	case l.Type == "http":
		_, rest, found := strings.Cut(message, "already locked: ID=")
		id, _, _ := strings.Cut(rest, "\n")
		return Lock{ID: strings.TrimSpace(id)}, found
	case l.Type == "pg":
		return Lock{}, false
	}
	_, record, _ := strings.Cut(message, "Lock Info:")
	fields := map[string]string{}
	for line := range strings.Lines(record) {
		name, value, _ := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); fields[name] == "" {
			fields[name] = strings.TrimSpace(value)
		}
	}
	created, _ := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", fields["Created"]) // Zero proves nothing.
	return Lock{
		ID: fields["ID"], Operation: fields["Operation"], Who: fields["Who"], Version: fields["Version"], Created: created,
	}, fields["ID"] != ""
}
