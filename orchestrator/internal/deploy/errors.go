package deploy

import (
	"errors"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/recovery"
)

// ErrCannotAsk is the refusal to go on unapproved.
var ErrCannotAsk = errors.New("this needs approval, and there is no terminal to ask on; pass --auto-approve, or run it in a terminal")

var (
	errDeclined = errors.New("not approved, so nothing was changed")
	errTimeout  = errors.New("--stack-timeout was reached")
)

// callError is a failed call of Terraform.
type callError struct {
	recovery.Outcome
	stack string
}

func (e *callError) Error() string { return e.Explain(e.stack).Error() }

func failure(stack string, outcome recovery.Outcome) error {
	if outcome.Err() == nil {
		return nil
	}
	return &callError{Outcome: outcome, stack: stack}
}

// transient is an error other than a failed call that another attempt may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// worthRetrying is false for what only a person can mend, and where a retry could create a resource twice.
func worthRetrying(err error) bool {
	if _, ok := errors.AsType[transient](err); ok {
		return true
	}
	call, ok := errors.AsType[*callError](err)
	return ok && call.Left == nil && len(call.Unrecorded) == 0 && !slices.ContainsFunc(call.Errors, inConfiguration)
}

func inConfiguration(diagnostic tfjson.Diagnostic) bool {
	return slices.ContainsFunc([]string{
		"Invalid ", "Unsupported ", "Missing required", "Reference to undeclared", "No value for required variable",
		"Duplicate ", "Cycle:", "Call to unknown function", "Incorrect attribute value type", "Extraneous JSON",
		"Instance cannot be destroyed", "Output refers to sensitive values",
	}, func(start string) bool { return strings.HasPrefix(diagnostic.Summary, start) })
}
