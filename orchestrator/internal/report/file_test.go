package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestVersion1IsReadAndWrittenBack(t *testing.T) {
	want := &Report{
		Version: 1, Command: "deploy", Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Seconds: 12.5,
		Stacks: map[string]Stack{
			"network": {Status: Failed, Reason: "quota exceeded", Counts: Counts{Add: 1, Change: 2, Destroy: 3}, Seconds: 12},
			"web":     {Status: Blocked, Reason: "network failed", Needs: []string{"network"}},
		},
		Orphans: []string{"old"},
	}
	written := filepath.Join(t.TempDir(), "new", "report.json")
	if err := Write(written, want); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/version1.json", written} {
		got, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

func TestReportOfARunThatNeverStartedIsReadable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	if err := Write(path, &Report{Error: "synth failed"}); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path); err != nil || got.Error != "synth failed" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestReadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 2, "stacks": []}`: "upgrade",
		`{"version": 1, "waves": []}`:  "not a report",
		`{"stacks": {}}`:               "not a report",
		`{"version": 1, "sta`:          "not a report",
	} {
		path := filepath.Join(t.TempDir(), "report.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestMergePrefersTheJobThatRanLast(t *testing.T) {
	start := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	got := Merge(
		&Report{Command: "deploy", Started: start.Add(time.Minute), Seconds: 5, Stacks: map[string]Stack{"a": {Status: Applied}, "b": {Status: Unchanged}}, Orphans: []string{"old", "gone"}},
		&Report{Command: "deploy", Started: start, Seconds: 90, Stacks: map[string]Stack{"a": {Status: Failed}, "b": {Status: Applied}}, Orphans: []string{"old"}},
		&Report{Command: "prune", Started: start.Add(70 * time.Second), Stacks: map[string]Stack{"gone": {Status: Destroyed}}},
		&Report{Error: "no Terraform"},
	)
	want := &Report{
		Version: Version, Command: "deploy, prune", Started: start, Seconds: 90, Error: "no Terraform", Orphans: []string{"old"},
		Stacks: map[string]Stack{"a": {Status: Applied}, "b": {Status: Applied}, "gone": {Status: Destroyed}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
