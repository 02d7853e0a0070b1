package manifest

import "testing"

func TestEachFormOfPlaceholderIsFound(t *testing.T) {
	for _, form := range []string{"${{ a }}", "${A}", "{{ .a }}", "$(a.b)", "#{a}#", "$A", "<a b>", "__A__", "%A%", "@A@"} {
		if got := Placeholder(form); got != form {
			t.Errorf("in %s it finds %q", form, got)
		}
	}
	for _, text := range []string{"", "team_a", "a@b", "100%"} {
		if got := Placeholder(text); got != "" {
			t.Errorf("in %s it finds %q", text, got)
		}
	}
}
