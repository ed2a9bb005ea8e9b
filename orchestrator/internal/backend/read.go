package backend

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// Direct reports whether Read works, which saves starting Terraform.
func (l Location) Direct() bool { return l.Type == "local" || l.Type == "http" }

// Read returns the state of a Direct location.
func (r Resolver) Read(ctx context.Context, l Location) (*state.State, error) {
	var raw []byte
	var err error
	switch l.Type {
	case "http":
		raw, err = r.HTTP(l).read(ctx)
	case "local":
		if raw, err = os.ReadFile(l.Path()); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	return state.Parse(raw)
}
