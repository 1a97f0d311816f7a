package validate

import (
	"strings"
	"testing"

	"tokeny/internal/tokens"
)

func TestDigestKeepsFailuresFromTheMiddle(t *testing.T) {
	for _, c := range []struct{ noise, failure, fact string }{
		{"--- PASS: TestErrors (0.00s)\n", "    a_test.go:9: got 41\n--- FAIL: TestSum (0.00s)\n", "got 41"},
		{"test handles_error ... ok\n", "thread 'sum' panicked at src/lib.rs:9:5:\nassertion `left == right` failed\n  left: 41\n", "left: 41"},
		{"   Compiling serde v1.0.0\n", "error[E0425]: cannot find value `x`\n --> src/lib.rs:2:5\n", "src/lib.rs:2:5"},
		{"tests/test_a.py::test_error PASSED\n", ">       assert total == 42\nE       assert 41 == 42\n", "41 == 42"},
	} {
		noise := strings.Repeat(c.noise, 500)
		got := Outcome{Log: noise + c.failure + noise + "done in 3s\n", Problem: "failed"}.Digester()(150)
		if !strings.Contains(got, c.fact) || !strings.HasSuffix(got, "done in 3s") || tokens.Count(got) > 150 {
			t.Errorf("%s: %s", c.fact, got)
		}
	}
}
