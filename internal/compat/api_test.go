//go:build compat

package compat

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const metav1 = "k8s.io/apimachinery/pkg/apis/meta/v1"

// corrections are the only incompatible changes allowed, in apidiff's words. In the release these three methods were
// promoted by accident from the embedded ObjectMeta and ListMeta, so they copied only the metadata. The generated deep
// copies replace them. Empty this list at the next release.
var corrections = []string{
	metav1 + ".(*ObjectMeta).DeepCopyInto: changed from func(*" + metav1 + ".ObjectMeta) to func(*NodeInfoPolicy)",
	metav1 + ".(*ListMeta).DeepCopy: changed from func() *" + metav1 + ".ListMeta to func() *NodeInfoPolicyList",
	metav1 + ".(*ListMeta).DeepCopyInto: changed from func(*" + metav1 + ".ListMeta) to func(*NodeInfoPolicyList)",
}

// An apiChange is one entry of what tools/apidiff prints.
type apiChange struct {
	Message    string
	Compatible bool
}

func TestEngineKeepsItsExportedAPI(t *testing.T) {
	cmd := exec.Command("go", "run", ".", release, root, enginePath)
	cmd.Dir = filepath.Join(root, "tools/apidiff")

	for _, change := range decode[[]apiChange](t, output(t, cmd, 0)) {
		switch {
		case change.Compatible:
			t.Log("compatible:", change.Message)
		case slices.Contains(corrections, change.Message):
			t.Log("corrected:", change.Message)
		default:
			t.Error("incompatible:", change.Message)
		}
	}
}
