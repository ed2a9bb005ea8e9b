package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Can reports whether value can be computed without an error.
func Can[T any](value constructs.Ref[T]) constructs.Ref[bool] {
	return constructs.Call[bool]("can", value)
}

// EphemeralAsNull replaces the ephemeral parts of value with null.
func EphemeralAsNull[T any](value constructs.Ref[T]) constructs.Ref[T] {
	return constructs.Call[T]("ephemeralasnull", value)
}

// IsSensitive reports whether Terraform treats value as sensitive.
func IsSensitive[T any](value constructs.Ref[T]) constructs.Ref[bool] {
	return constructs.Call[bool]("issensitive", value)
}

// Nonsensitive lets Terraform and outputs show a secret.
func Nonsensitive[T any](value constructs.Ref[T]) constructs.Ref[T] {
	return constructs.Call[T]("nonsensitive", value)
}

// Sensitive has Terraform hide value. A secret from another stack needs this, as remote state drops the mark.
func Sensitive[T any](value constructs.Ref[T]) constructs.Ref[T] {
	return constructs.Call[T]("sensitive", value)
}

// ToBool converts "true" or "false" to a bool.
func ToBool[T any](value constructs.Ref[T]) constructs.Ref[bool] {
	return constructs.Call[bool]("tobool", value)
}

// ToList converts a set to a list, which has positions.
func ToList[T any](items constructs.Ref[[]T]) constructs.Ref[[]T] {
	return constructs.Call[[]T]("tolist", items)
}

// ToMap converts an object to a map, whose values have one type.
func ToMap[T any](entries constructs.Ref[map[string]T]) constructs.Ref[map[string]T] {
	return constructs.Call[map[string]T]("tomap", entries)
}

// ToNumber converts a string to a number.
func ToNumber[T any](value constructs.Ref[T]) constructs.Ref[float64] {
	return constructs.Call[float64]("tonumber", value)
}

// ToSet converts a list to a set, which has no order and no repeats.
func ToSet[T any](items constructs.Ref[[]T]) constructs.Ref[[]T] {
	return constructs.Call[[]T]("toset", items)
}

// ToString converts a number or a bool to a string.
func ToString[T any](value constructs.Ref[T]) constructs.Ref[string] {
	return constructs.Call[string]("tostring", value)
}

// Try returns the first value that can be computed without an error.
func Try[T any](values ...constructs.Ref[T]) constructs.Ref[T] {
	return constructs.Call[T]("try", spread(values)...)
}
