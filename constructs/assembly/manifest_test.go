package assembly

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const windowsManifest = "\uFEFF{\r\n" + `"version":"0.21.0","stacks":{"inner":{"name":"inner","constructPath":"grp/inner",
"dependencies":["net"],"annotations":[{"constructPath":"grp/inner/db","level":"@cdktf/warn","message":"old [[[ \" {","stacktrace":["a"]}],
"workingDirectory":"stacks\\inner","synthesizedStackPath":"stacks\\inner\\cdk.tf.json","stackMetadataPath":"stacks\\inner\\metadata.json"},
"net":{"workingDirectory":"./stacks/net/"}}}` + "\r\n"

func TestManifestFromWindowsSurvivesARoundTrip(t *testing.T) {
	got, err := parseManifest([]byte(windowsManifest))
	if err != nil {
		t.Fatal(err)
	}
	want := Manifest{Version: "0.21.0", Stacks: map[string]Stack{
		"inner": {
			Name: "inner", ConstructPath: "grp/inner", Dependencies: []string{"net"},
			Annotations:      []Annotation{{ConstructPath: "grp/inner/db", Level: LevelWarn, Message: `old [[[ " {`}},
			WorkingDirectory: "stacks/inner", SynthesizedStackPath: "stacks/inner/cdk.tf.json", StackMetadataPath: "stacks/inner/metadata.json",
		},
		"net": {Name: "net", ConstructPath: "net", WorkingDirectory: "stacks/net"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}

	dir := t.TempDir()
	if err := WriteManifest(dir, got); err != nil {
		t.Fatal(err)
	}
	again, err := ReadManifest(dir)
	if err != nil {
		t.Fatal(err)
	}
	want.Stacks["net"] = Stack{Name: "net", ConstructPath: "net", WorkingDirectory: "stacks/net", Annotations: []Annotation{}, Dependencies: []string{}}
	if diff := cmp.Diff(want, again); diff != "" {
		t.Error(diff)
	}
}

func TestBadManifestsAreRefused(t *testing.T) {
	inFolder := func(dir string) string { return `{"stacks":{"a":{"workingDirectory":"` + dir + `"}}}` }
	for manifest, want := range map[string]string{
		``:                            "not a valid manifest",
		`null`:                        `no "stacks"`,
		`{"stacks":[]}`:               "not a valid manifest",
		`{"stacks":{"a":null}}`:       "no workingDirectory",
		strings.Repeat("[", 1000):     "limit of 64 levels",
		inFolder(`../a`):              "leaves the output folder",
		inFolder(`stacks/../../a`):    "leaves the output folder",
		inFolder(`stacks\\..\\..\\a`): "leaves the output folder",
		inFolder(`/a`):                "leaves the output folder",
		inFolder(`C:\\a`):             "leaves the output folder",
		inFolder(`\\\\host\\a`):       "leaves the output folder",
		`{"stacks":{"a":{"workingDirectory":"a","synthesizedStackPath":"../x"}}}`: "leaves the output folder",
		`{"stacks":{"../a":{"workingDirectory":"a"}}}`:                            "usable as a file name",
		`{"stacks":{"a\nb":{"workingDirectory":"a"}}}`:                            "usable as a file name",
		`{"stacks":{"a":{"name":"b","workingDirectory":"a"}}}`:                    "names another stack",
		`{"stacks":{"a":{"workingDirectory":"x"},"b":{"workingDirectory":"x/"}}}`: `"a" and "b" share the folder`,
	} {
		if _, err := parseManifest([]byte(manifest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", manifest, err, want)
		}
	}
}

func TestHugeManifestIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	file, err := os.Create(filepath.Join(dir, ManifestFile))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(maxManifestBytes + 1); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadManifest(dir); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(windowsManifest))
	f.Add([]byte(`{"stacks":{"a":{"workingDirectory":"stacks/../.."}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parseManifest(data)
		if err != nil {
			return
		}
		for name, stack := range m.Stacks {
			for _, part := range []string{name, stack.WorkingDirectory, stack.SynthesizedStackPath, stack.StackMetadataPath} {
				if joined := filepath.ToSlash(filepath.Join("/out", part)); !strings.HasPrefix(joined+"/", "/out/") {
					t.Errorf("%q was accepted and leads to %s", part, joined)
				}
			}
		}
	})
}
