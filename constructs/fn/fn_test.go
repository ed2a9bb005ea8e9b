package fn

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	c "github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/constructstest"
)

// result is an expression, with its value in JSON.
type result struct {
	value c.Value
	want  string
}

// is pairs an expression with a value of the Go type that it claims to have.
func is[T any](value c.Ref[T], want T) result {
	data, _ := json.Marshal(want)
	return result{value, string(data)}
}

func texts(items ...string) c.Ref[[]string] { return c.Lit(items) }

func stringResults(s *c.Stack) []result {
	template := c.Local(s, "template", c.Lit("hi ${name}"))
	return []result{
		is(Chomp("a\n"), "a"), is(EndsWith("ab", "b"), true), is(StartsWith("ab", "a"), true), is(StrContains("abc", "b"), true),
		is(FormatList("%s-%s", []string{"a", "b"}, "x"), []string{"a-x", "b-x"}), is(c.Format("%02d", Length(c.Lit("abc"))), "03"),
		is(Indent(1, "a\nb"), "a\n b"), is(Join("-", texts("a", "b")), "a-b"), is(Split("-", "a-b"), []string{"a", "b"}),
		is(Lower("A"), "a"), is(Upper("a"), "A"), is(Title("a b"), "A B"), is(StrRev("ab"), "ba"), is(Substr("abc", 1, 1), "b"),
		is(Regex[string](`\d+`, "a12"), "12"), is(RegexAll[string](`\d`, "1a2"), []string{"1", "2"}), is(Replace("ab", "a", "${c}"), "${c}b"),
		is(Trim("-a-", "-"), "a"), is(TrimPrefix("ab", "a"), "b"), is(TrimSuffix("ab", "b"), "a"), is(TrimSpace(" a "), "a"),
		is(TemplateString(template, c.Args{"name": "x"}), "hi x"),
	}
}

func numberResults() []result {
	yes, no := c.Lit(true), c.Lit(false)
	return []result{
		is(Abs(-1), 1), is(Ceil(1.2), 2), is(Floor(1.8), 1), is(Log(8, 2), 3), is(Max(1, 2, 3), 3), is(Min(Add(1, 1), 1), 1),
		is(ParseInt("ff", 16), 255), is(Pow(2, 3), 8), is(Range(1, 6, 2), []int{1, 3, 5}), is(Signum(-3), -1), is(Sum(c.Lit([]int{1, 2})), 3),
		is(Sub(1, Sub(2, 3)), 2), is(Mul(2, 3), 6), is(Div(1, 2), 0.5), is(Mod(7, 4), 3), is(Negate(-1), 1),
		is(Gt(1, 1), false), is(Gte(1, 1), true), is(Lt(1, 2), true), is(Lte(2, 1), false), is(Eq(yes, no), false), is(Neq(yes, no), true),
		is(And(yes, no), false), is(Or(yes, no), true), is(Not(Or(no, yes)), false), is(If(no, c.Lit(1), c.Lit(2)), 2),
	}
}

func collectionResults() []result {
	ab, bc, entries := texts("a", "b"), texts("b", "c"), c.Lit(map[string]int{"a": 1, "b": 2})
	flags := c.Lit([]bool{true, false})
	return []result{
		is(AllTrue(flags), false), is(AnyTrue(flags), true), is(ChunkList(ab, 1), [][]string{{"a"}, {"b"}}),
		is(Coalesce(c.Null[string](), c.Lit("a")), "a"), is(CoalesceList(texts(), ab), []string{"a", "b"}), is(Compact(texts("", "a")), []string{"a"}),
		is(Distinct(Concat(ab, bc)), []string{"a", "b", "c"}), is(Contains(ab, c.Lit("b")), true), is(Element(ab, 3), "b"), is(At(ab, 0), "a"),
		is(Flatten(c.List(ab, bc)), []string{"a", "b", "b", "c"}), is(Index(bc, c.Lit("c")), 1), is(Keys(entries), []string{"a", "b"}),
		is(Lookup(entries, "z", c.Lit(9)), 9), is(Key(entries, "b"), 2), is(MatchKeys(ab, bc, texts("c")), []string{"b"}),
		is(Merge(entries, c.Lit(map[string]int{"a": 3})), map[string]int{"a": 3, "b": 2}), is(One(texts("a")), "a"),
		is(Reverse(ab), []string{"b", "a"}), is(SetIntersection(ab, bc), []string{"b"}), is(SetSubtract(ab, bc), []string{"a"}),
		is(SetProduct(texts("a"), bc), [][]string{{"a", "b"}, {"a", "c"}}), is(SetUnion(ab, bc), []string{"a", "b", "c"}),
		is(Slice(ab, 1, 2), []string{"b"}), is(Sort(texts("b", "a")), []string{"a", "b"}), is(Values(entries), []int{1, 2}),
		is(Transpose(c.Lit(map[string][]string{"a": {"b"}})), map[string][]string{"b": {"a"}}), is(ZipMap(ab, bc), map[string]string{"a": "b", "b": "c"}),
		is(Can(At(ab, 5)), false), is(Try(At(ab, 5), c.Lit("z")), "z"), is(EphemeralAsNull(c.Lit(1)), 1),
		is(IsSensitive(Sensitive(ab)), true), is(Nonsensitive(Sensitive(c.Lit(1))), 1), is(ToBool(c.Lit("true")), true), is(ToNumber(c.Lit("1")), 1),
		is(At(ToList(ToSet(texts("b", "a"))), 0), "a"), is(ToMap(entries), map[string]int{"a": 1, "b": 2}), is(ToString(c.Lit(1)), "1"),
	}
}

func encodingResults(t *testing.T) []result {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	sealed, err := rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("a")) //nolint:staticcheck // Terraform reads only this padding.
	must(t, err)
	keyText := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	start := func(text c.Ref[string]) c.Ref[string] { return Substr(text, 0, 4) }
	const noon = "2030-01-02T12:00:00Z"
	return []result{
		is(Base64Decode("YQ=="), "a"), is(Base64Encode("a"), "YQ=="), is(start(Base64Gzip("a")), "H4sI"), is(URLEncode("a b"), "a+b"),
		is(CSVDecode("k\nv"), []map[string]string{{"k": "v"}}), is(JSONDecode[[]int]("[1]"), []int{1}), is(JSONEncode([]int{1}), "[1]"),
		is(TextDecodeBase64("YQA=", "UTF-16LE"), "a"), is(TextEncodeBase64("a", "UTF-16LE"), "YQA="),
		is(YAMLDecode[[]int]("- 1"), []int{1}), is(YAMLEncode([]int{1}), "- 1\n"),
		is(AbsPath("/a/../b"), "/b"), is(BaseName("a/b"), "b"), is(DirName("a/b"), "a"), is(PathExpand("/a"), "/a"),
		is(File("a.txt"), "a"), is(FileBase64("a.txt"), "YQ=="), is(FileExists("b.txt"), false), is(FileSet(".", "*.txt"), []string{"a.txt"}),
		is(TemplateFile("a.txt", c.Args{}), "a"),
		is(start(MD5("a")), "0cc1"), is(start(SHA1("a")), "86f7"), is(start(SHA256("a")), "ca97"), is(start(SHA512("a")), "1f40"),
		is(start(FileMD5("a.txt")), "0cc1"), is(start(FileSHA1("a.txt")), "86f7"), is(start(FileSHA256("a.txt")), "ca97"), is(start(FileSHA512("a.txt")), "1f40"),
		is(start(Base64SHA256("a")), "ypeB"), is(start(Base64SHA512("a")), "H0D8"),
		is(start(FileBase64SHA256("a.txt")), "ypeB"), is(start(FileBase64SHA512("a.txt")), "H0D8"),
		is(Substr(Bcrypt("a", 4), 0, 7), "$2a$04$"), is(RSADecrypt(base64.StdEncoding.EncodeToString(sealed), string(keyText)), "a"),
		is(Length(UUID()), 36), is(start(UUIDv5("dns", "www.terraform.io")), "a500"),
		is(FormatDate("YYYY", noon), "2030"), is(TimeAdd(noon, "1h"), "2030-01-02T13:00:00Z"), is(Gte(TimeCmp(Timestamp(), PlanTimestamp()), 0), true),
		is(CIDRHost("10.0.0.0/8", 2), "10.0.0.2"), is(CIDRNetmask("10.0.0.0/8"), "255.0.0.0"), is(CIDRSubnet("10.0.0.0/8", 8, 2), "10.2.0.0/16"),
		is(CIDRSubnets("10.0.0.0/8", 8, 8), []string{"10.0.0.0/16", "10.1.0.0/16"}),
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func terraform(t *testing.T, dir string, into any, args ...string) {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command("terraform", args...)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("terraform %s: %v\n%s", args, err, &stderr)
	}
	if into != nil {
		must(t, json.Unmarshal(stdout, into))
	}
}

func TestTerraformComputesEveryFunction(t *testing.T) {
	t.Chdir(t.TempDir())
	var results []result
	s := constructstest.SynthStack(t, func(s *c.Stack) {
		for _, group := range [][]result{stringResults(s), numberResults(), collectionResults(), encodingResults(t)} {
			results = append(results, group...)
		}
		for i, r := range results {
			s.Output(fmt.Sprint("o", i), r.value)
		}
	})
	must(t, os.WriteFile(filepath.Join(s.Dir, "a.txt"), []byte("a"), 0o600))
	var outputs map[string]struct{ Value any }
	terraform(t, s.Dir, nil, "init")
	terraform(t, s.Dir, nil, "apply", "-auto-approve")
	terraform(t, s.Dir, &outputs, "output", "-json")
	for i, r := range results {
		var want any
		must(t, json.Unmarshal([]byte(r.want), &want))
		if name := fmt.Sprint("o", i); !cmp.Equal(outputs[name].Value, want) {
			t.Errorf("%s is %v, want %v", s.Get("output", name, "value"), outputs[name].Value, want)
		}
	}

	var known struct {
		Functions map[string]any `json:"function_signatures"`
	}
	terraform(t, s.Dir, &known, "metadata", "functions", "-json")
	if len(known.Functions) < 100 {
		t.Fatalf("Terraform lists only %d functions", len(known.Functions))
	}
	for name := range known.Functions {
		// convert takes a type, which is no value: it needs constructs.Expr.
		if !strings.Contains(name, "::") && name != "convert" && !regexp.MustCompile(`\b`+name+`\(`).MatchString(s.Text) {
			t.Errorf("Terraform has the function %s, which is missing here", name)
		}
	}
}
