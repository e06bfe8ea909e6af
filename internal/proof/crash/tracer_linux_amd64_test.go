package crash

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The tests trace a process of their own, so that they see the product's real
// system calls, and SQLite's, with no hook in either.

// systemCall is one that changes a file system, or a write of any kind.
type systemCall struct {
	effect effect
	// handle opens the file that the call is on, whose name is path. Both are
	// empty for a call that is given a path.
	handle, path string
}

type effect string

const (
	writes  effect = "write"
	syncs   effect = "sync"
	creates effect = "create"
	renames effect = "rename"
	removes effect = "remove"
)

// verdict is what becomes of a call.
type verdict struct {
	fail      syscall.Errno
	kill      bool
	succeeded func()
}

// trace starts a command, and asks judge about each of its calls, one at a time.
// ended gets the tracer's error once the process is gone.
func trace(command *exec.Cmd, judge func(systemCall) verdict) (pid int, ended <-chan error, err error) {
	started, done := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // the thread is the tracer, and ends with the goroutine
		command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
		err := command.Start()
		if err == nil {
			pid = command.Process.Pid
		}
		t := tracer{pid: pid, judge: judge, inCall: map[int]verdict{}}
		if started <- err; err == nil {
			done <- errors.Join(t.run(), command.Process.Release())
		}
	}()
	err = <-started
	return pid, done, err
}

type tracer struct {
	pid    int
	judge  func(systemCall) verdict
	inCall map[int]verdict // by thread
}

func (t *tracer) run() error {
	for first := true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-t.pid, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case !status.Stopped() && thread == t.pid:
			return nil
		case !status.Stopped():
			continue
		case first:
			err = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL)
		}
		signal := status.StopSignal()
		switch signal {
		case unix.SIGTRAP | 0x80:
			signal, err = 0, t.atCall(thread)
		case unix.SIGTRAP, unix.SIGSTOP: // at the start of the program, or of a thread
			signal = 0
		}
		if err == nil {
			err = unix.PtraceSyscall(thread, int(signal))
		}
		if err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
}

// atCall handles the stop before a call, or that after it.
func (t *tracer) atCall(thread int) error {
	v, after := t.inCall[thread]
	if delete(t.inCall, thread); after && v.fail == 0 && v.succeeded == nil {
		return nil
	}
	var r unix.PtraceRegs
	if err := unix.PtraceGetRegs(thread, &r); err != nil {
		return err
	}
	if !after {
		if call, ok := describe(thread, &r); ok {
			v = t.judge(call)
		}
		t.inCall[thread] = v
	}
	switch {
	case v.kill:
		return unix.Kill(t.pid, unix.SIGKILL)
	case v.fail != 0:
		r.Orig_rax, r.Rax = ^uint64(0), -uint64(v.fail) // no call, and its result
		return unix.PtraceSetRegs(thread, &r)
	case after && r.Rax == 0:
		v.succeeded()
	}
	return nil
}

func describe(thread int, r *unix.PtraceRegs) (_ systemCall, ok bool) {
	onFile := func(e effect) (systemCall, bool) {
		handle := fmt.Sprintf("/proc/%d/fd/%d", thread, r.Rdi)
		path, err := os.Readlink(handle)
		return systemCall{e, handle, path}, err == nil
	}
	switch r.Orig_rax {
	case unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE:
		return onFile(writes)
	case unix.SYS_FSYNC, unix.SYS_FDATASYNC:
		return onFile(syncs)
	case unix.SYS_OPEN:
		return systemCall{effect: creates}, r.Rsi&unix.O_CREAT != 0
	case unix.SYS_OPENAT:
		return systemCall{effect: creates}, r.Rdx&unix.O_CREAT != 0
	case unix.SYS_MKDIR, unix.SYS_MKDIRAT, unix.SYS_LINK, unix.SYS_LINKAT:
		return systemCall{effect: creates}, true
	case unix.SYS_RENAME, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return systemCall{effect: renames}, true
	case unix.SYS_UNLINK, unix.SYS_UNLINKAT:
		return systemCall{effect: removes}, true
	}
	return systemCall{}, false
}
