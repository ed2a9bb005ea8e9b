package asset

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"
)

func sampleTree(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, fstest.MapFS{
		"Z.txt": {Data: []byte("three\n")}, "b.txt": {Data: []byte("one\n")}, "sub/c.txt": {Data: []byte("two\n"), Mode: 0o755},
	}))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The expected hashes were recorded from cdktf 0.21.0.
func TestHashesEqualCDKTFs(t *testing.T) {
	dir := sampleTree(t)
	for source, want := range map[string]string{"b.txt": "5BBF5A52328E7439AE6E719DFE712200", ".": "4CF9A5571A04A50953175F8801B74379"} {
		if got, err := Hash(filepath.Join(dir, source)); got != want || err != nil {
			t.Errorf("Hash(%s) = %s, %v, want %s", source, got, err, want)
		}
	}
}

func TestLinkLoopIsAnError(t *testing.T) {
	dir := sampleTree(t)
	must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	if _, err := Hash(dir); err == nil {
		t.Error("a folder that holds itself was hashed")
	}
}

func TestArchiveIgnoresTimesAndKeepsExecutableBits(t *testing.T) {
	dir, target := sampleTree(t), filepath.Join(t.TempDir(), "a.zip")
	archive := func() []byte {
		must(t, Archive(dir, target))
		data, err := os.ReadFile(target)
		must(t, err)
		return data
	}
	first := archive()
	must(t, os.Chtimes(filepath.Join(dir, "b.txt"), time.Time{}, time.Unix(1e9, 0)))
	if !bytes.Equal(first, archive()) {
		t.Error("the archive changed with a file's time")
	}
	files, err := zip.NewReader(bytes.NewReader(first), int64(len(first)))
	must(t, err)
	text, err := fs.ReadFile(files, "sub/c.txt")
	must(t, err)
	info, err := fs.Stat(files, "sub/c.txt")
	must(t, err)
	if string(text) != "two\n" || info.Mode() != 0o755 {
		t.Errorf("sub/c.txt holds %q with mode %v", text, info.Mode())
	}
}
