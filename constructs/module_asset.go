package constructs

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/asset"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/naming"
)

// localModules is the one asset in which CDKTF copies all of an app's local modules, so that they can call
// each other. Its path is part of path.module, and so of the state.
type localModules struct {
	sources []string
	// root is the folder that holds all the sources, and folder is where a stack has its copy.
	root, folder string
}

// findLocalModules gathers the modules that cdktf.json lists and those that the app calls.
func (a *App) findLocalModules() localModules {
	var l localModules
	a.walk(func(n *node) {
		if m, ok := n.self.(*Module); ok && m.localSource != "" {
			l.add(n, m.localSource)
		}
	})
	if len(l.sources) == 0 {
		return l
	}
	listed, _ := Context[[]json.RawMessage](a, "cdktfRelativeModules")
	for _, entry := range listed {
		var module struct{ Source string }
		if json.Unmarshal(entry, &module.Source) == nil || json.Unmarshal(entry, &module) == nil {
			l.add(&a.node, a.projectPath(module.Source))
		}
	}
	slices.Sort(l.sources)
	l.sources = slices.Compact(l.sources)
	l.root = l.sources[0]
	for slices.ContainsFunc(l.sources, func(source string) bool { return !isWithin(source, l.root) }) && l.root != filepath.Dir(l.root) {
		l.root = filepath.Dir(l.root)
	}
	l.folder = path.Join("assets", naming.LogicalID("__cdktf_module_asset", "asset"), l.hash(a))
	return l
}

func (l *localModules) add(user *node, source string) {
	if info, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		user.fail("there is no module folder %s", source)
	} else if user.checkSource(source) {
		l.sources = append(l.sources, source)
	}
}

func (l *localModules) hash(a *App) string {
	if static, _ := Context[string](a, "cdktfStaticModuleAssetHash"); static != "" {
		a.checkHash(static)
		return static
	}
	hashed := []string{l.root}
	if isWithin(a.projectDir, l.root) {
		// CDKTF hashes the whole project then, state and output included, so no two runs agree.
		hashed = l.sources
	}
	hash, err := asset.Hash(hashed...)
	a.check(err)
	return hash
}

// copyModules has the stack copy the local modules, and returns the source by which it calls m.
func (u *unit) copyModules(m *Module) string {
	l := u.modules
	target := func(source string) string {
		below, _ := filepath.Rel(l.root, source)
		return path.Join(l.folder, filepath.ToSlash(below))
	}
	for _, source := range l.sources {
		u.files[target(source)] = localFile{source: source}
	}
	return "./" + target(m.localSource)
}

func isWithin(file, folder string) bool {
	below, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(below)
}
