// Drill is `make demo-failure`: it deploys the example's dev stacks, makes storage fail while network is in
// mid-apply, shows that every state is saved and unlocked, and deploys again.
package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	var err error
	switch {
	case os.Getenv(backendVariable) != "":
		err = synth(os.Getenv(backendVariable)) // The orchestrator runs this same program as the app.
	case len(os.Args) == 2:
		err = drill(os.Args[1])
	default:
		err = errors.New("usage: drill ORCHESTRATOR")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func drill(orchestrator string) error {
	orchestrator, err := filepath.Abs(orchestrator)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "drill")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeProject(dir); err != nil {
		return err
	}
	states := newBackend()
	server := httptest.NewServer(states)
	defer server.Close()
	deploy := func() error {
		command := exec.Command(orchestrator, "deploy", "dev-*", "--auto-approve")
		command.Dir, command.Stdout, command.Stderr = dir, os.Stdout, os.Stderr
		command.Env = append(os.Environ(), backendVariable+"="+server.URL)
		return command.Run()
	}

	fmt.Print("\n== Deploying, with a fault in dev-storage that strikes while dev-network is applying\n\n")
	if err := deploy(); err == nil {
		return errors.New("the first deploy succeeded, but should have failed")
	}
	fmt.Print("\n== The backend afterwards: dev-network finished, and nothing is left locked\n\n")
	if err := states.show(map[string]int{"dev-network": 2, "dev-cluster": 3, "dev-storage": 0, "dev-service": 0}); err != nil {
		return err
	}

	fmt.Print("\n== Deploying again, without the fault\n\n")
	if err := errors.Join(os.Remove(filepath.Join(dir, faultFile)), deploy()); err != nil {
		return err
	}
	fmt.Print("\n== The backend afterwards\n\n")
	return states.show(map[string]int{"dev-network": 2, "dev-cluster": 3, "dev-storage": 1, "dev-service": 1})
}

func writeProject(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(
		os.Symlink(self, filepath.Join(dir, "app")),
		os.WriteFile(filepath.Join(dir, "cdktf.json"), []byte(`{"language": "go", "app": "./app"}`), 0o644),
		os.WriteFile(filepath.Join(dir, faultFile), nil, 0o644),
	)
}
