//go:build real

package plantest

import (
	"os"
	"path/filepath"
)

func engines() map[string]string {
	bin := filepath.Join(os.Getenv("TEST_TOOLS"), "bin")
	return map[string]string{"path": "terraform", "terraform": filepath.Join(bin, "terraform"), "tofu": filepath.Join(bin, "tofu")}
}
