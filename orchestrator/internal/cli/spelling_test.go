package cli

import (
	"strings"
	"testing"
)

func TestTheSpellingsOfYargs(t *testing.T) {
	for typed, want := range map[string]string{
		"deploy --autoApprove false web":                  "deploy --autoApprove=false web",
		"deploy --no-skip-synth --no-color --no-wait web": "deploy --skip-synth=false --no-color --no-wait web",
		"deploy --var a=1 b=2 web --var=c=3 d=4":          "deploy --var a=1 --var b=2 web --var=c=3 --var d=4",
		"deploy --varFile a.tfvars b.tfvars.json web":     "deploy --varFile a.tfvars --varFile b.tfvars.json web",
		"deploy --app --no-skip-synth -- --verify true":   "deploy --app --no-skip-synth -- --verify true",
		"deploy --var": "deploy --var",
	} {
		if got := strings.Join(respell(newRoot(), strings.Fields(typed)), " "); got != want {
			t.Errorf("%s became %s", typed, got)
		}
	}
}
