//go:build real

package change_test

import "testing"

func TestOnTheOtherEngines(t *testing.T) {
	t.Run("Describe", TestDescribe)
	t.Run("SecretsAndWhatIsMadeFromThemStayHidden", TestSecretsAndWhatIsMadeFromThemStayHidden)
}
