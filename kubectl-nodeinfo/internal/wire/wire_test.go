package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
)

func TestFileKeepsMixedLineEndings(t *testing.T) {
	const (
		head = "kind: Pod\n" +
			"metadata:\r\n" +
			"  name: web\r" +
			"  annotations:\n"
		shorthand = "    env.nodeinfo.dev/RACK: value/rack\r\n"
		spec      = "    nodeinfo.dev/gate: 'false'\n" +
			"spec:\n" +
			"  containers:\n" +
			"  - name: app\r\n"
		reference = "    env:\r\n" +
			"    - name: RACK\r\n" +
			"      valueFrom:\r\n" +
			"        fieldRef:\r\n" +
			"          fieldPath: \"metadata.annotations['value.nodeinfo.dev/rack']\"\r\n"
		tail = "  restartPolicy: Never"
	)
	result := File(yamledit.Read("f", strings.NewReader(head+shorthand+spec+tail)))
	if want := head + spec + reference + tail; string(result.Text) != want {
		t.Errorf("got  %q\nwant %q\n%v", result.Text, want, result.Diagnostics)
	}
}

func TestJoinKeepsLineEndings(t *testing.T) {
	const second = "kind: B\n"
	tests := map[string]struct{ first, want string }{
		"LF":               {"kind: A\n", "kind: A\n---\n"},
		"CRLF":             {"kind: A\r\n", "kind: A\r\n---\r\n"},
		"a lone CR":        {"kind: A\r", "kind: A\r---\n---\n"},
		"no final newline": {"# a\r\nkind: A", "# a\r\nkind: A\r\n---\r\n"},
		"JSON at the top":  {"{\r\n\"kind\": \"A\"}\n", "---\r\n{\r\n\"kind\": \"A\"}\n---\n"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			joined := Join([][]byte{[]byte(test.first), []byte(second)})
			if want := test.want + second; string(joined) != want {
				t.Errorf("got %q, want %q", joined, want)
			}
			if kinds := kindsThatKubectlReads(t, joined); !slices.Equal(kinds, []string{"A", "B"}) {
				t.Errorf("kubectl reads %q from %q", kinds, joined)
			}
		})
	}
}

func kindsThatKubectlReads(t *testing.T, stream []byte) []string {
	t.Helper()
	var kinds []string
	decoder := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(stream), len(stream))
	for {
		var object metav1.TypeMeta
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return kinds
		}
		if err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, object.Kind)
	}
}
