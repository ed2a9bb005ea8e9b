package deploy

import (
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/recovery"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/terraform"
)

// A pg stack that has no state yet locks its whole database, and every other stack passes through
// that lock on the way to its own. Meeting it is no conflict over this stack's state, so we wait.
func (l *life) awaitDatabase(attempt func() (metLock bool)) {
	const patience, pause = 10 * time.Minute, 200 * time.Millisecond
	for deadline := time.Now().Add(patience); attempt() && l.ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(pause) {
		l.phase(event.Waiting, "for a new stack that locks the whole database")
	}
}

func (l *life) callSharingDatabase(request recovery.Request) (outcome recovery.Outcome) {
	on := request.On
	request.On = func(message terraform.Message) {
		if !terraform.WorkspaceCreation.In(message.Text) {
			on(message)
		}
	}
	l.awaitDatabase(func() bool {
		outcome = l.Keeper.Run(request)
		return outcome.Has(terraform.WorkspaceCreation)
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
		return err != nil && terraform.WorkspaceCreation.In(err.Error())
	})
	return nil
}
