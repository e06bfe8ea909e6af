package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/penstock/penstock/internal/test/laketest"
)

// terminal is the user's side of a pseudo-terminal in which the tool runs.
type terminal struct {
	t       *testing.T
	process *exec.Cmd
	device  *os.File
	unread  string
}

func startInTerminal(t *testing.T, args ...string) *terminal {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	laketest.Check(t, err)
	laketest.Check(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	name := fmt.Sprintf("/dev/pts/%d", must(unix.IoctlGetInt(fd, unix.TIOCGPTN)))
	user := &terminal{t: t, process: process(t, args...), device: os.NewFile(uintptr(fd), "/dev/ptmx")}
	t.Cleanup(func() { laketest.Check(t, user.device.Close()) })
	laketest.Check(t, user.device.SetDeadline(time.Now().Add(time.Minute)))

	toolSide := must(os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0))
	user.process.Stdin, user.process.Stdout = toolSide, toolSide
	user.process.Stderr = toolSide
	user.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	user.process.Env = append(user.process.Env, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1")
	laketest.Check(t, user.process.Start())
	laketest.Check(t, toolSide.Close())
	return user
}

// press types the keys, and waits for each text in turn.
func (u *terminal) press(keys string, texts ...string) {
	u.t.Helper()
	must(u.device.WriteString(keys))
	chunk := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(u.unread, text) {
			n, err := u.device.Read(chunk)
			if err != nil {
				u.t.Fatalf("no %q in %q: %v", text, u.unread, err)
			}
			u.unread += string(chunk[:n])
		}
		_, u.unread, _ = strings.Cut(u.unread, text)
	}
}

func TestThePrompt(t *testing.T) {
	const prompt, more = "penstock> ", "...> "
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	user := startInTerminal(t, "sql")
	user.press("", prompt)

	user.press("CREATE TEMPORARY TABLE t AS SELECT\t'a;\r", more)
	user.press("b' AS text;\r", "successfully created", prompt)
	user.press("SELECT * FROM nowhere;\r", "error: ", "NOWHERE", prompt)

	user.press("DROP TABLE t\r", more)
	user.press("\x03", "^C", prompt)

	user.press("CREATE STAGE s URL = 's3://bucket/' ENDPOINT = '"+silent.URL+"' CREDENTIALS = (AWS_KEY_ID = 'a' AWS_SECRET_KEY = 'b');\r", "successfully created", prompt)
	user.press("LIST @s;\r", "running (")
	user.press("\x03", "cancelled", prompt)

	user.press("SELECT * FROM t;\r", `"a;\nb"`, prompt)
	user.press("\x04")
	laketest.Check(t, user.process.Wait())
}
