package basic

import (
	"context"
	"errors"
	"os/exec"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/child"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/gate/probe"
)

// Command returns the target of a command gate, which calls run for each look.
func Command(run func(context.Context) error) probe.Target {
	return sameLook(func(ctx context.Context) (probe.Status, error) {
		err := run(ctx)
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			return probe.Waiting("%v", err)
		}
		switch {
		case errors.Is(err, child.ErrNotStarted):
			return probe.Failed("%w", err)
		case err != nil:
			return probe.Status{}, err
		}
		return probe.Passed("exit status 0")
	})
}
