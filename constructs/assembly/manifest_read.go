package assembly

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A manifest of 10,000 stacks takes about 4 MiB and nests six deep.
const (
	maxManifestBytes = 64 << 20
	maxManifestDepth = 64
)

// ReadManifest reads and checks outDir's [ManifestFile]. Paths written on Windows come back with
// forward slashes, and one that leaves outDir is an error. So is a file over 64 MiB or nested over 64 deep.
func ReadManifest(outDir string) (Manifest, error) {
	file := filepath.Join(outDir, ManifestFile)
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return Manifest{}, err
	case !info.Mode().IsRegular():
		return Manifest{}, fmt.Errorf("%s is not a regular file", file)
	case info.Size() > maxManifestBytes:
		return Manifest{}, fmt.Errorf("%s is larger than the limit of %d MiB: split the app", file, maxManifestBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return Manifest{}, err
	}
	m, err := parseManifest(data)
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", file, err)
	}
	return m, nil
}

func parseManifest(data []byte) (m Manifest, err error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if nestsDeeperThan(data, maxManifestDepth) {
		return m, fmt.Errorf("it nests deeper than the limit of %d levels", maxManifestDepth)
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("not a valid manifest (%w): synthesize again", err)
	}
	if m.Stacks == nil {
		return m, errors.New(`not a valid manifest (it has no "stacks"): synthesize again`)
	}
	owners := make(map[string]string, len(m.Stacks))
	for _, name := range slices.Sorted(maps.Keys(m.Stacks)) {
		stack := m.Stacks[name]
		if err := stack.normalize(name); err != nil {
			return m, fmt.Errorf("stack %q: %w", name, err)
		}
		if other, taken := owners[stack.WorkingDirectory]; taken {
			return m, fmt.Errorf("stacks %q and %q share the folder %q: give each its own", other, name, stack.WorkingDirectory)
		}
		owners[stack.WorkingDirectory] = name
		m.Stacks[name] = stack
	}
	return m, nil
}

func (s *Stack) normalize(name string) (err error) {
	// Names become the names of files, and are printed.
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("a stack's name must be usable as a file name, with no slash or control character: rename it")
	}
	if s.Name = cmp.Or(s.Name, name); s.Name != name {
		return fmt.Errorf("its entry names another stack, %q: synthesize again", s.Name)
	}
	s.ConstructPath = cmp.Or(s.ConstructPath, name)
	if s.WorkingDirectory == "" {
		return errors.New("it has no workingDirectory: synthesize again")
	}
	for _, field := range []*string{&s.WorkingDirectory, &s.SynthesizedStackPath, &s.StackMetadataPath} {
		if *field, err = localPath(*field); err != nil {
			return err
		}
	}
	return nil
}

// localPath judges a path in the same way on every system, whichever wrote it.
func localPath(written string) (string, error) {
	if written == "" {
		return "", nil
	}
	clean := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	hasDrive := len(clean) > 1 && clean[1] == ':'
	if hasDrive || strings.ContainsRune(clean, 0) || !filepath.IsLocal(filepath.FromSlash(clean)) {
		return "", fmt.Errorf("the path %q leaves the output folder: an app may only name files inside it", written)
	}
	return clean, nil
}

func nestsDeeperThan(data []byte, limit int) bool {
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= limit; i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > limit
}
