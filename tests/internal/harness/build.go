//go:build unix

// Package harness runs the built orchestrator as a user would, on small projects and real Terraform.
//
//	p := harness.New(t)
//	backend := p.UseHTTPBackend()
//	slow := p.Slow("slow")
//	p.Write(harness.Stack{Name: "a", Main: slow.Resource()}, harness.Stack{Name: "b", Reads: []string{"a"}})
//	run := p.Start("deploy", "*", "--auto-approve")
//	run.AwaitStep(slow)
//	run.Signal(syscall.SIGINT)
//	run.Wait().ExpectExit(130).ExpectStatuses("a=cancelled b=cancelled")
//	backend.ExpectUnlocked()
//
// A data race in the command, or a process that outlives the test, fails the test.
package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the checkout's folder.
func Root(t testing.TB) string { return must(root())(t) }

var root = sync.OnceValues(func() (string, error) {
	goMod, err := output(exec.Command("go", "env", "GOMOD"))
	return filepath.Dir(goMod), err
})

// Binary returns the orchestrator, built with the race detector if the tests are.
func Binary(t testing.TB) string { return must(binary())(t) }

// Every test package builds to one path, so all but the first find it up to date and link nothing.
var binary = sync.OnceValues(func() (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	// Listing the sources tells the test cache that the results depend on them.
	for _, sources := range []string{"orchestrator", "constructs"} {
		if err := filepath.WalkDir(filepath.Join(dir, sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	variant, args := "test", []string{"build", "-buildvcs=false"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		variant, args = "test-race", append(args, "-race")
	}
	path := filepath.Join(dir, "bin", variant, "orchestrator")
	return path, exclusively(filepath.Dir(path), func() error {
		build := exec.Command("go", append(args, "-o", path, "./orchestrator")...)
		build.Dir = dir
		_, err := output(build)
		return err
	})
})

// exclusively creates dir, and does the work while no other test package works on it.
func exclusively(dir string, work func() error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(work(), lock.Unlock())
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// must(f())(t) returns f's value, or ends the test with its error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
