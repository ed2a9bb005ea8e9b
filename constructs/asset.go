package constructs

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/asset"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// AssetProps say what an [Asset] holds.
type AssetProps struct {
	// Path is a file or a folder. A relative one starts at the folder of cdktf.json.
	Path string
	// Archive packs a folder into a zip file.
	Archive bool
	// Hash replaces the hash of the contents in the copy's path.
	Hash string
}

// Asset is a local file or folder that is copied into every stack that uses it.
type Asset struct {
	element

	file           localFile
	hash, fileName string
}

// localFile is a file or a folder to copy into a stack's folder.
type localFile struct {
	source  string
	archive bool
}

// Asset copies a local file or folder into the synthesized stack.
func (s *scope) Asset(id string, props AssetProps) *Asset {
	a := &Asset{file: localFile{s.app.projectPath(props.Path), props.Archive}, hash: props.Hash}
	addElement(a, s, kindAsset, id, nil)
	info, err := os.Stat(a.file.source)
	switch {
	case props.Path == "":
		a.fail("an asset needs a Path")
		return a
	case err != nil:
		a.check(err)
		return a
	case props.Archive && !info.IsDir():
		a.fail("Archive needs a folder, but %s is a file", props.Path)
	case props.Archive:
		a.fileName = "archive.zip"
	case !info.IsDir():
		a.fileName = info.Name()
	}
	if a.checkSource(a.file.source) && a.hash == "" {
		a.hash, err = asset.Hash(a.file.source)
		a.check(err)
	}
	a.checkHash(props.Hash)
	return a
}

// File returns the path of the copy, relative to the folder in which Terraform runs. It changes with the contents.
func (a *Asset) File() Ref[string] { return newRef[string](expr.Reference{Target: &a.element}) }

// Hash returns the hash of the contents, as CDKTF computes it.
func (a *Asset) Hash() string { return a.hash }

// copyAsset has the stack copy an asset, and returns its path there.
func (u *unit) copyAsset(a *Asset) string {
	target := path.Join("assets", a.logicalID, a.hash, a.fileName)
	if other, taken := u.files[target]; taken && other != a.file {
		a.fail("in %s its copy would overwrite that of %s: give one of the assets another id", u.stack, other.source)
	}
	u.files[target] = a.file
	return target
}

func (n *node) checkSource(source string) bool {
	if out, err := filepath.Abs(n.app.outDir); err == nil && isWithin(out, source) {
		n.fail("%s holds the output folder, so it would be copied into itself: name a folder below it", source)
		return false
	}
	return true
}

func (n *node) checkHash(hash string) {
	if strings.ContainsAny(hash, `/\`) || hash == "." || hash == ".." {
		n.fail("the hash %q cannot name a folder: use letters and digits", hash)
	}
}
