package constructs

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// checkSecretOutputs refuses outputs that would show a secret. Terraform would too, but not for a secret from
// another stack, whose mark is lost on the way. Every stack must be built, so that each Lazy has its value.
func (u *unit) checkSecretOutputs() {
	for o, body := range u.outputs {
		if sensitive, _ := body["sensitive"].(expr.Bool); bool(sensitive) || !u.showsSecret(o.body["value"]) {
			continue
		}
		if !o.followsValue {
			o.fail("the value is made from a secret: call Sensitive on the output, or pass the value through fn.Nonsensitive")
		}
		body["sensitive"] = expr.Bool(true)
	}
}

func (s *synthesis) showsSecret(value expr.Expr) bool {
	// A whole resource counts only when it is the value: an expression may pick its harmless attributes.
	if whole, ok := value.(expr.Reference); ok && whole.Path == "" {
		if e := whole.Target.(*element); e.attributes != nil && !e.isRepeated() {
			return slices.ContainsFunc(fieldsOf(e.attributes), func(f field) bool { return f.has("sensitive") })
		}
	}
	return expr.IsSecret(value, s.refersToSecret)
}

func (s *synthesis) refersToSecret(reference expr.Reference) bool {
	target := reference.Target.(*element)
	if target.kind != kindLocal {
		return target.attributes != nil && target.hasSecretAt(pathSteps(reference.Path))
	}
	secret, known := s.secretLocals[reference]
	if !known {
		s.secretLocals[reference] = false // Locals may form a cycle, which is reported elsewhere.
		secret = expr.IsSecret(partOf(target.body["value"], pathSteps(reference.Path)), s.refersToSecret)
		s.secretLocals[reference] = secret
	}
	return secret
}

// partOf follows steps into a value for as long as its shape is known.
func partOf(value expr.Expr, steps []string) expr.Expr {
	if len(steps) == 0 {
		return value
	}
	switch value := value.(type) {
	case *expr.Lazy:
		return partOf(value.Value(), steps)
	case expr.Object:
		if member := value[steps[0]]; member != nil {
			return partOf(member, steps[1:])
		}
	case expr.List:
		if i, err := strconv.Atoi(steps[0]); err == nil && i >= 0 && i < len(value) {
			return partOf(value[i], steps[1:])
		}
	case expr.Reference:
		if value.Target.(*element).kind != kindLocal {
			value.Path += `["` + strings.Join(steps, `"]["`) + `"]`
			return value
		}
	}
	return value
}

// hasSecretAt reports whether steps lead through a field of the element's attributes that is tagged sensitive.
func (e *element) hasSecretAt(steps []string) bool {
	if e.isRepeated() && len(steps) > 0 {
		steps = steps[1:]
	}
	t := e.attributes
	for _, step := range steps {
		switch t = withoutRef(t); t.Kind() {
		case reflect.Slice, reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			fields := fieldsOf(t)
			i := slices.IndexFunc(fields, func(f field) bool { return f.name == step })
			if i < 0 {
				return false
			}
			if fields[i].has("sensitive") {
				return true
			}
			if t = t.Field(fields[i].index).Type; fields[i].has("single") {
				t = reflect.SliceOf(t)
			}
		default:
			return false
		}
	}
	return false
}

var stepPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[^.\[\]"]+`) })

// pathSteps returns the names, keys and indexes of a reference's path.
func pathSteps(path string) []string {
	steps := stepPattern().FindAllString(path, -1)
	for i, step := range steps {
		steps[i] = strings.Trim(step, `"`)
	}
	return steps
}
