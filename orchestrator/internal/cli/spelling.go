package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Scripts for cdktf-cli may spell a flag in every way that its parser, yargs, accepts.

func fromCamelCase(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	var dashed strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			dashed.WriteByte('-')
		}
		dashed.WriteRune(unicode.ToLower(r))
	}
	return pflag.NormalizedName(dashed.String())
}

// respell turns `--switch false` and `--no-switch` into `--switch=false`, and `--var a=1 b=2` into two flags.
func respell(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil {
		return args
	}
	isSwitch := func(name string) bool {
		flag := cmd.Flag(name)
		return flag != nil && flag.Value.Type() == "bool"
	}
	respelled := make([]string, 0, len(args))
	for i := 0; i < len(args); i++ {
		name, isFlag := strings.CutPrefix(args[i], "--")
		negated, isNegation := strings.CutPrefix(name, "no-")
		switch {
		case isFlag && name == "":
			return append(respelled, args[i:]...)
		case isFlag && isSwitch(name) && i+1 < len(args) && (args[i+1] == "true" || args[i+1] == "false"):
			respelled = append(respelled, args[i]+"="+args[i+1])
			i++
		case isFlag && isNegation && cmd.Flag(name) == nil && isSwitch(negated):
			respelled = append(respelled, "--"+negated+"=false")
		case isFlag:
			respelled = append(respelled, args[i])
			name, _, hasValue := strings.Cut(name, "=")
			if flag := cmd.Flag(name); flag != nil && flag.NoOptDefVal == "" {
				if !hasValue && i+1 < len(args) {
					i++
					respelled = append(respelled, args[i])
				}
				for ; i+1 < len(args) && isAnotherValue(flag.Name, args[i+1]); i++ {
					respelled = append(respelled, "--"+name, args[i+1])
				}
			}
		default:
			respelled = append(respelled, args[i])
		}
	}
	return respelled
}

// isAnotherValue tells a list's next item from a stack's name, which yargs would swallow too.
func isAnotherValue(flag, word string) bool {
	if strings.HasPrefix(word, "-") {
		return false
	}
	return flag == "var" && strings.Contains(word, "=") ||
		flag == "var-file" && (strings.HasSuffix(word, ".tfvars") || strings.HasSuffix(word, ".json"))
}

// flagsFromEnvironment gives each flag that the command line left out the value of CDKTF_<FLAG>.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "CDKTF_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		// Pipelines often keep the version of their cdktf in CDKTF_VERSION.
		if value == "" || flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if flags.Set(flag.Name, value) != nil {
			err = errors.Join(err, fmt.Errorf("%s stands for --%s, and its value is not a valid %s; correct it or unset it", variable, flag.Name, flag.Value.Type()))
		}
	})
	return err
}
