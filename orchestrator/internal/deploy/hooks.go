package deploy

import (
	"errors"
	"fmt"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/assembly"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/gate"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/job"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/report"
)

func (l *life) gateInput(phase event.Phase) gate.Input {
	input := gate.Input{
		Stack: l.Stack, Dir: l.App.Config.Dir, Environ: l.Environ, Since: l.appliedAt,
		Stage: func(stage string) { l.phase(phase, stage) }, Line: l.print,
	}
	if l.current != nil {
		input.Outputs = l.current.Values()
	}
	return input
}

func (l *life) hasJobs(on assembly.JobEvent) bool { return len(job.For(l.settings.Jobs, on)) > 0 }

func (l *life) hasStepsBeforeApply() bool {
	return l.hasJobs(assembly.PreDeploy) || len(l.settings.Reachable) > 0
}

// runJobs runs one event's jobs. Their output goes to a log of their own, as well as to the stack's.
func (l *life) runJobs(on assembly.JobEvent, input gate.Input) error {
	if !l.hasJobs(on) {
		return nil
	}
	l.touched.Store(l.Stack, true)
	l.phase(event.RunningJob, string(on))
	log := l.Log.File(l.Stack, string(on))
	defer l.Log.Close(log)
	input.Line = func(line string) {
		l.Log.Write(log, line)
		l.print(line)
	}
	if err := job.Run(l.ctx, l.settings.Jobs, on, input); err != nil {
		return fmt.Errorf("%w\nits output is in %s", err, l.Keeper.Home.Short(log))
	}
	return nil
}

// beforeChange runs what must precede an approved plan's apply, once, and without a slot.
func (l *life) beforeChange() (err error) {
	needed := l.hasJobs(assembly.PreDeploy)
	if l.destroy {
		needed = l.hasJobs(assembly.PreDestroy) || len(l.settings.Stopped) > 0
	}
	if l.prepared || !needed {
		return nil
	}
	l.slot.Without(func() {
		if l.destroy {
			err = l.stop()
		} else {
			err = l.runJobs(assembly.PreDeploy, l.gateInput(event.RunningJob))
		}
	})
	l.prepared = err == nil
	return err
}

func (l *life) stop() error {
	stop, err := gate.PrepareStop(l.ctx, l.settings.Stopped, l.gateInput(event.Gating))
	if err == nil {
		err = l.runJobs(assembly.PreDestroy, l.gateInput(event.RunningJob))
	}
	if err == nil {
		err = stop.Wait(l.ctx)
	}
	if err != nil {
		return fmt.Errorf("%w\nnothing was deleted", err)
	}
	return nil
}

// afterDeploy runs once the state is saved and unlocked, and the slot is given up.
func (l *life) afterDeploy() error {
	entry, _ := l.entry(l.key)
	jobsDue := l.result.Status == report.Applied || entry.Owed
	gated := len(l.settings.Ready) > 0
	if gated || (jobsDue && l.hasJobs(assembly.PostDeploy)) {
		// Until they pass, --changed must not take the stack for done.
		if err := l.recordDeploy(progress{owed: jobsDue}); err != nil {
			return err
		}
	}
	if gated && l.NoWait {
		l.note("its ready gates were skipped (--no-wait)")
	} else if err := gate.Ready(l.ctx, l.settings.Ready, l.gateInput(event.Gating)); err != nil {
		return err
	}
	if jobsDue {
		if err := l.runJobs(assembly.PostDeploy, l.gateInput(event.RunningJob)); err != nil {
			return err
		}
	}
	return l.recordDeploy(progress{complete: !gated || !l.NoWait})
}

func (l *life) afterDestroy() error {
	if l.result.Status == report.Destroyed {
		input := l.gateInput(event.RunningJob)
		input.Outputs = l.outputsBeforeDestroy
		if err := l.runJobs(assembly.PostDestroy, input); err != nil {
			return fmt.Errorf("the stack is destroyed, but %w", errors.Join(err, l.recordDestroy()))
		}
	}
	return l.recordDestroy()
}

// afterFailure runs the failed-deploy jobs. Their own failure is only a note beside the first error.
func (l *life) afterFailure() {
	if l.result.Status != report.Failed || l.verb != "deploy" || l.ctx.Err() != nil || !l.hasJobs(assembly.FailedDeploy) {
		return
	}
	_ = l.read(l.ctx) // The jobs run with whatever outputs there are.
	l.slot.Release()
	if err := l.runJobs(assembly.FailedDeploy, l.gateInput(event.RunningJob)); err != nil {
		l.note("%v", err)
	}
}
