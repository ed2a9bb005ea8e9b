//go:build unix

// Package ci tests the matrix, the generated pipelines and the shared ledger.
package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

const keyVariable, ledgerState = "ORCHESTRATOR_KEY", "ledger"

// newProject keeps its states and its ledger in one backend, and has these CI settings.
func newProject(t *testing.T, settings harness.Block) (*harness.Project, *harness.Backend) {
	p := harness.New(t)
	backend := p.UseHTTPBackend()
	p.Env[keyVariable] = strings.Repeat("0123456789abcdef", 4)
	install := harness.Block{"install": []string{"ln -s " + harness.Quote(harness.Binary(t)) + ` "$ORCHESTRATOR_TOOLS"`}}
	p.Settings = harness.Block{
		"ledger": harness.Block{"backend": "http", "config": backend.Config(ledgerState)},
		"ci":     harness.Merge(install, settings),
	}
	return p, backend
}

func diamond() []harness.Stack {
	return []harness.Stack{
		{Name: "network"},
		{Name: "cluster", Reads: []string{"network"}},
		{Name: "storage", Reads: []string{"network"}},
		{Name: "web", Reads: []string{"cluster", "storage"}},
	}
}

func numbered(count int) []harness.Stack {
	stacks := make([]harness.Stack, count)
	for n := range stacks {
		stacks[n].Name = fmt.Sprintf("s%04d", n)
	}
	return stacks
}

func expectStatuses(t *testing.T, report harness.Report, want string) {
	t.Helper()
	var got []string
	for _, name := range slices.Sorted(maps.Keys(report.Stacks)) {
		got = append(got, name+"="+report.Stacks[name].Status)
	}
	if !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		t.Fatalf("the report has %v, want %s", got, want)
	}
}
