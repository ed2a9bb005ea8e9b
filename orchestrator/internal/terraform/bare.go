package terraform

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/atomicfile"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/backend"
)

// Bare returns a throwaway working folder that holds nothing but the location's backend block.
// It reaches a state and its lock with no configuration and no provider.
func (r *Runner) Bare(ctx context.Context, location backend.Location) (*Workdir, error) {
	// The scratch folder's children are as deep as cdktf.out/stacks/NAME, so that a credentials
	// file named by a relative path is still found.
	dir, err := os.MkdirTemp(r.Scratch, "backend-")
	if err != nil {
		return nil, err
	}
	block := map[string]any{"backend": map[string]any{location.Type: location.Settings}}
	if location.Type == "cloud" {
		block = map[string]any{"cloud": location.Settings}
	}
	config, err := json.Marshal(map[string]any{"terraform": block})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "backend.tf.json"), config, atomicfile.Private)
	}
	if err != nil {
		return nil, err
	}
	workdir := r.In(dir, "TF_DATA_DIR=", "TF_CLI_ARGS=", "TF_CLI_ARGS_init=")
	// A cloud block that names its workspace refuses even an empty TF_WORKSPACE.
	workdir.environ = slices.DeleteFunc(workdir.environ, func(variable string) bool { return strings.HasPrefix(variable, "TF_WORKSPACE=") })
	if location.Workspace != "" {
		workdir.environ = append(workdir.environ, "TF_WORKSPACE="+location.Workspace)
	}
	if err := workdir.Init(ctx, Call{}, InitOptions{}).Err(); err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", location.Where, err)
	}
	return workdir, nil
}
