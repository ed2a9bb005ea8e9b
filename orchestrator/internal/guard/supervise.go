package guard

import (
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/proc"
)

// PollInterval bounds how long a request, or the orchestrator's death, goes unnoticed.
const PollInterval = 25 * time.Millisecond

// supervise passes on requests until child has ended. It interrupts once at most,
// because a second interrupt makes Terraform abandon the resources in flight.
func (f Folder) supervise(child proc.ID, ended <-chan struct{}, stopping func() bool) {
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	interrupted := f.Status().Interrupted
	// An interrupted provisioner's shell is killed, but what that shell started is not.
	var busy []proc.ID
	for {
		select {
		case <-ended:
			for _, straggler := range busy {
				straggler.Kill()
			}
			return
		case <-ticker.C:
		}
		switch request := f.requested(); {
		case request == Kill:
			child.Kill()
		case !interrupted && (request == Interrupt || stopping()):
			interrupted, busy = true, child.Descendants()
			_ = f.record(Status{Interrupted: true}) // A full disk must not hold back the interrupt.
			child.Interrupt()
		}
	}
}

// Await returns once the call is over. If the guard was killed, it takes the guard's place.
func (f Folder) Await() Status {
	for f.guarded() {
		time.Sleep(PollInterval)
	}
	if status := f.Status(); status.Starting.IsZero() || !status.Ended.IsZero() {
		return status
	}
	child := f.child()
	if child.Alive() {
		ended := make(chan struct{})
		go func() {
			for child.Alive() {
				time.Sleep(PollInterval)
			}
			close(ended)
		}()
		f.supervise(child, ended, func() bool { return false })
		_ = f.record(Status{Child: child, Ended: time.Now()}) // Without it the call is only looked at again.
	}
	status := f.Status()
	status.Child = child
	return status
}
