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
func (l *life) callSharingDatabase(request recovery.Request) recovery.Outcome {
	const patience, pause = 10 * time.Minute, 200 * time.Millisecond
	on := request.On
	request.On = func(message terraform.Message) {
		if !terraform.WorkspaceCreation.In(message.Text) {
			on(message)
		}
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		outcome := l.Keeper.Run(request)
		if !outcome.Has(terraform.WorkspaceCreation) || l.ctx.Err() != nil || time.Now().After(deadline) {
			return outcome
		}
		l.phase(event.Waiting, "for a new stack that locks the whole database")
	}
}

// seedDatabase gives a new pg stack an empty state, so that it does not lock out its siblings for its whole apply.
func (l *life) seedDatabase() error {
	if _, found := l.entry(l.key); found {
		return nil
	}
	if err := l.read(l.ctx); err != nil || l.current.Lineage != "" {
		return err
	}
	for l.ctx.Err() == nil {
		err := l.Keeper.Replace(l.ctx, l.Target, l.current, &state.State{})
		if err == nil || !terraform.WorkspaceCreation.In(err.Error()) {
			break // It only helps the others, and the plan reports any real trouble.
		}
	}
	return nil
}
