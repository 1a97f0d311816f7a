package endurance

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"

	"tokeny/internal/config"
	"tokeny/internal/store"
	"tokeny/internal/testkit"
	"tokeny/internal/testkit/rig"
)

func contents(r *rig.Rig, path string) []byte {
	data, err := os.ReadFile(path)
	r.Must(err)
	return data
}

// fill leaves the home next to no room, and returns how to run a command there and how to make room again. Where
// no small disk can be mounted, a limit on the size of files stands in for one.
func fill(t *testing.T, r *rig.Rig) (command func(...string) *exec.Cmd, free func()) {
	dir := t.TempDir()
	if syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m") != nil {
		return func(args ...string) *exec.Cmd {
			limited := r.Command(args...)
			limited.Path, limited.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 128; exec "$0" "$@"`}, limited.Args...)
			return limited
		}, func() {}
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	r.Must(os.CopyFS(dir, os.DirFS(r.Home.ConfigDir)))
	r.MoveTo(config.HomeAt(dir), r.Root)
	filler := filepath.Join(dir, "filler")
	_ = os.WriteFile(filler, make([]byte, 2<<20), 0o600)
	r.Must(os.Truncate(filler, int64(len(contents(r, filler)))-48<<10))
	return r.Command, func() { r.Must(os.Remove(filler)) }
}

func TestFullDisk(t *testing.T) {
	r := rig.New(t)
	r.Say("Saved before")
	command, free := fill(t, r)
	before, long := contents(r, r.Home.ConfigPath()), strings.Repeat("word ", 16_000)
	r.Play(testkit.Reply{Text: long})
	for _, args := range [][]string{{"ask", "--chat", r.Chat, "A long reply"}, {"ask", "--chat", r.Chat, long}, {"services", "add", "s", "--", "x", long}} {
		outcome := rig.Finish(command(args...))
		if cause := outcome.Err; outcome.Status != 1 || !strings.Contains(cause, r.Home.ConfigDir) || !strings.Contains(cause, "no space left") && !strings.Contains(cause, "file too large") {
			t.Errorf("%.40v: %d, %.500s", args, outcome.Status, cause)
		}
	}
	if free(); !bytes.Equal(before, contents(r, r.Home.ConfigPath())) {
		t.Error("config.json changed")
	}
	r.Run(0, "ask", "--chat", r.Chat, "hi")
	r.Has(string(r.Sent().Raw), "Saved before")
}

func TestReadOnlyHome(t *testing.T) {
	r := rig.New(t)
	r.Say("Saved before")
	r.Restart()
	chmod := func(folders, files fs.FileMode) {
		r.Must(filepath.WalkDir(filepath.Dir(r.Home.ConfigDir), func(path string, entry fs.DirEntry, err error) error {
			return errors.Join(err, os.Chmod(path, map[bool]fs.FileMode{true: folders, false: files}[entry.IsDir()]))
		}))
	}
	chmod(0o555, 0o444)
	defer chmod(0o700, 0o600)
	run := func(args ...string) rig.Outcome {
		command := r.Command(args...)
		if os.Geteuid() == 0 { // root ignores permissions
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return rig.Finish(command)
	}
	for _, args := range [][]string{{"ask", "hi"}, {"ask", "--chat", r.Chat, "hi"}, {"services", "add", "s", "--", "x"}} {
		r.Has(fmt.Sprint(run(args...)), "{1 ", r.Home.ConfigDir, "permission denied")
	}
	r.Has(run("chats", "export", r.Chat).Out, "Saved before")
	if len(r.Model.Requests()) != 1 {
		t.Error("a message that could not be saved was sent")
	}
}

func TestDamagedOrNewerDatabaseIsLeftAlone(t *testing.T) {
	overwrite := func(from, to int) func(*rig.Rig, string) {
		return func(r *rig.Rig, path string) {
			data := contents(r, path)
			copy(data[from:], bytes.Repeat([]byte{0xA5}, min(to, len(data))-from))
			r.Must(os.WriteFile(path, data, 0o600))
		}
	}
	for name, test := range map[string]struct {
		harm func(r *rig.Rig, path string)
		told string
	}{
		"its start":   {overwrite(0, 2*os.Getpagesize()), "is damaged"},
		"its pages":   {overwrite(2*os.Getpagesize(), 1<<30), "is damaged"},
		"cut in half": {func(r *rig.Rig, path string) { r.Must(os.Truncate(path, int64(3*os.Getpagesize()))) }, "is damaged"},
		"newer": {func(r *rig.Rig, path string) {
			db, err := bolt.Open(path, 0o600, nil)
			r.Must(err)
			r.Must(errors.Join(db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("99")) }), db.Close()))
		}, "newer Tokeny"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Say("Saved before")
			r.Restart()
			path := r.Home.Data(store.FileName)
			test.harm(r, path)
			before := contents(r, path)
			for _, args := range [][]string{{"chats"}, {"usage"}, {"ask", "hi"}, {"ask", "--chat", r.Chat, "hi"}} {
				r.Has(r.Run(1, args...).Err, path, test.told)
			}
			r.Run(0, "call", "get_rates_version")
			if r.Has(r.Overview().Problem, test.told); !bytes.Equal(before, contents(r, path)) {
				t.Error("the file changed")
			}
		})
	}
}
