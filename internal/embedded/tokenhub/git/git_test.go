package git

import (
	"slices"
	"testing"
)

func FuzzStatus(f *testing.F) {
	f.Add("## main\x00R  sub/b\x00sub/a\x00?? sub/\x00", "sub/")
	f.Fuzz(func(t *testing.T, text, prefix string) {
		if slices.ContainsFunc(parseStatus(text, prefix).Changes, func(c Change) bool { return c.Path == "" || c.Status == "" }) {
			t.Error("a change lacks its path or status")
		}
	})
}
