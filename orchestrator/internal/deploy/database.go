package deploy

import (
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/recovery"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/terraform"
)

// databaseLocked fits both of the backend's wordings: one for a stack with a state, and one for a new stack.
var databaseLocked = terraform.Problem{"locked for workspace creation"}

// A pg stack that has no state yet locks its whole database, and every other stack passes through
// that lock on the way to its own. Meeting it is no conflict over this stack's state, so we wait.
func (l *life) awaitDatabase(attempt func() (metLock bool)) {
	const patience, pause = 10 * time.Minute, 200 * time.Millisecond
	if !attempt() {
		return
	}
	l.phase(event.Waiting, "for a new stack that locks the whole database")
	for deadline := time.Now().Add(patience); l.ctx.Err() == nil && time.Now().Before(deadline); {
		if time.Sleep(pause); !attempt() {
			return
		}
	}
}

func (l *life) callSharingDatabase(request recovery.Request) (outcome recovery.Outcome) {
	on := request.On
	request.On = func(message terraform.Message) {
		if !databaseLocked.In(message.Text) {
			on(message)
		}
	}
	l.awaitDatabase(func() bool {
		outcome = l.Keeper.Run(request)
		return outcome.Has(databaseLocked)
	})
	return outcome
}

// seedDatabase gives a new pg stack an empty state, so that it does not lock out its siblings for its whole apply.
func (l *life) seedDatabase() error {
	if _, found := l.entry(l.key); found {
		return nil
	}
	if err := l.read(l.ctx); err != nil || l.current.Lineage != "" {
		return err
	}
	l.awaitDatabase(func() bool {
		// Any other error is dropped: this only helps the others, and the plan reports real trouble.
		err := l.Keeper.Replace(l.ctx, l.Target, l.current, &state.State{})
		return err != nil && databaseLocked.In(err.Error())
	})
	return nil
}
