package constructs

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// ArgsOf turns a struct into [Args]. Generated bindings are built on it.
//
// Each exported field needs a tag, `tf:"name"` or `tf:"-"`. An unset [Ref] or a nil field is left out, or is null
// when the struct is used as an object. Options follow the name, after commas:
//
//	required   a field that is left out fails Synth
//	notnull    a field that is null fails Synth
//	omitzero   a zero value, such as "" or false, is left out too
//	block      the field is a nested block: a struct, a pointer to one or a slice of them
//	inline     the field is a map whose entries join the struct's own
//	sensitive  [Fields] marks the field [Secret]
//	single     [Fields] takes the only item of a list
func ArgsOf(args any) Args {
	v := reflect.Indirect(reflect.ValueOf(args))
	if v.Kind() != reflect.Struct {
		return Args{"ArgsOf": refTo(expr.Invalidf("this needs a struct, not a %T", args))}
	}
	converted := Args{}
	for name, value := range convertFields(v, 0, false) {
		converted[name] = refTo(value)
	}
	return converted
}

// Fields returns a struct whose [Ref] fields refer to the attributes of an object, by their tags as in [ArgsOf].
func Fields[T any](object Ref[T]) T {
	var fields T
	fillFields(reflect.ValueOf(&fields).Elem(), object.expression())
	return fields
}

func fillFields(v reflect.Value, object expr.Expr) {
	if v.Kind() != reflect.Struct {
		return
	}
	if whole, ok := object.(expr.Reference); ok && whole.Path == "" {
		if e := whole.Target.(*element); e.attributes == nil && e.kind != kindLocal {
			e.attributes = v.Type()
		}
	}
	for _, f := range fieldsOf(v.Type()) {
		target, ok := v.Field(f.index).Addr().Interface().(interface{ set(expr.Expr) })
		if !ok {
			continue
		}
		e := attribute(object, f.name)
		if f.has("single") {
			e = attribute(e, "[0]")
		}
		if f.has("sensitive") {
			e = expr.Marked{Value: e, Secret: true}
		}
		target.set(e)
	}
}

func (r *ref) set(e expr.Expr) { *r = refTo(e) }

// field is an exported field of a struct. One without a tag has no name.
type field struct {
	index   int
	name    string
	options []string
}

func (f field) has(option string) bool { return slices.Contains(f.options, option) }

var fieldCache sync.Map

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for i := range t.NumField() {
		if tag := strings.Split(t.Field(i).Tag.Get("tf"), ","); t.Field(i).IsExported() && tag[0] != "-" {
			fields = append(fields, field{i, tag[0], tag[1:]})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// convertObject keeps unset fields as null, since Terraform wants every attribute of an object.
func convertObject(v reflect.Value, depth int) expr.Expr {
	if len(fieldsOf(v.Type())) == 0 && v.NumField() > 0 {
		return expr.Invalidf("Terraform has no value like a %s", v.Type())
	}
	return expr.Object(convertFields(v, depth, true))
}

func convertFields(v reflect.Value, depth int, keepUnset bool) map[string]expr.Expr {
	members := map[string]expr.Expr{}
	for _, f := range fieldsOf(v.Type()) {
		value := v.Field(f.index)
		switch omitted := f.omits(value); {
		case f.has("inline") && value.Kind() == reflect.Map:
			maps.Copy(members, convertMap(value, depth))
		case f.name == "":
			name := v.Type().Field(f.index).Name
			members[name] = expr.Invalidf(`this field of %s needs a tag, `+"`tf:\"name\"` or `tf:\"-\"`", v.Type())
		case omitted && f.has("required"):
			members[f.name] = expr.Invalidf("this argument is required: set %s", v.Type().Field(f.index).Name)
		case omitted && keepUnset && !f.has("omitzero"):
			members[f.name] = expr.Null{}
		case omitted:
		case f.has("block"):
			members[f.name] = convertBlock(value, depth+1)
		case f.has("notnull"):
			members[f.name] = expr.NotNull(convertAt(value, depth+1))
		default:
			members[f.name] = convertAt(value, depth+1)
		}
	}
	return members
}

func (f field) omits(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map:
		return value.IsNil()
	case reflect.Slice:
		return value.IsNil() || f.has("block") && value.Len() == 0
	case reflect.Struct:
		if r, ok := reflect.TypeAssert[interface{ IsSet() bool }](value); ok {
			return !r.IsSet()
		}
	}
	return f.has("omitzero") && value.IsZero()
}
