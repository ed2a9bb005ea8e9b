package naming

import (
	"strings"
	"testing"
)

// The expected names were recorded from cdktf 0.21.0.
func TestLogicalIDsEqualCDKTFs(t *testing.T) {
	a, b := func(n int) string { return strings.Repeat("a", n) }, func(n int) string { return strings.Repeat("b", n) }
	for path, want := range map[string]string{
		"my-res_1":            "my-res_1",
		"a b.c/d":             "abc--d",
		"9lives":              "9lives",
		"Resource":            "Resource",
		"net|vpc":             "net_vpc_189A1278",
		"net|sub|a":           "net_sub_a_1C9B0A2E",
		"db|Default":          "db",
		"Default|db":          "db",
		"Default":             "",
		"x|Default|y":         "x_y_5C31A2FA",
		"db|Resource":         "db_ECC37780",
		"Resource|Resource":   "_CF9390BA",
		"mybucket|bucket":     "mybucket_219D326F",
		"a|a|b":               "a_b_C7B0D938",
		"a b|c.d":             "ab_cd_C0265F3E",
		"größe|日本":            "gre__AC913B21",
		"p/q|r":               "p--q_r_01895E28",
		a(255):                a(255),
		a(256):                a(240) + "_81109EEC",
		a(200) + "|" + b(100): a(200) + "_" + b(39) + "_C4ED775A",
	} {
		ids := strings.Split(ConstructID(path), "|")
		if got := LogicalID(ids...); got != want {
			t.Errorf("LogicalID(%q) = %q, want %q", ids, got, want)
		}
	}
}
