//go:build !real

package plantest

func engines() map[string]string { return map[string]string{"path": "terraform"} }
