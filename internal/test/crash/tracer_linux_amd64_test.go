package crash

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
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

var effects = map[uint64]effect{
	unix.SYS_WRITE: writes, unix.SYS_PWRITE64: writes, unix.SYS_FTRUNCATE: writes,
	unix.SYS_FSYNC: syncs, unix.SYS_FDATASYNC: syncs,
	unix.SYS_OPEN: creates, unix.SYS_OPENAT: creates, unix.SYS_MKDIR: creates, unix.SYS_MKDIRAT: creates, unix.SYS_LINK: creates, unix.SYS_LINKAT: creates,
	unix.SYS_RENAME: renames, unix.SYS_RENAMEAT: renames, unix.SYS_RENAMEAT2: renames,
	unix.SYS_UNLINK: removes, unix.SYS_UNLINKAT: removes,
}

// verdict is what becomes of a call.
type verdict struct {
	fail      syscall.Errno
	kill      bool
	succeeded func()
}

// trace starts a command that calls submit, and asks judge about each of its calls, one at a time.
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
		t := tracer{pid: pid, judge: judge, awaited: map[int]func(){}}
		if started <- err; err == nil {
			done <- errors.Join(t.run(), command.Process.Release())
		}
	}()
	err = <-started
	return pid, done, err
}

// submit has a traced process stop at the calls that have an effect, and at no other.
func submit() error {
	const load, equal, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{{Code: load}} // of the call's number
	for number := range effects {
		filter = append(filter, unix.SockFilter{Code: equal, K: uint32(number), Jf: 1}, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_TRACE})
	}
	filter = append(filter, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW})
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	var pinned runtime.Pinner
	pinned.Pin(program)
	defer pinned.Unpin()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, reflect.ValueOf(program).Pointer()); errno != 0 {
		return errno
	}
	return nil
}

type tracer struct {
	pid     int
	judge   func(systemCall) verdict
	awaited map[int]func() // verdict.succeeded, by thread
}

func (t *tracer) run() error {
	for first := true; ; {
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
			first = false
			err = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESECCOMP|unix.PTRACE_O_EXITKILL)
		}
		if err = cmp.Or(err, t.resume(thread, status)); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
}

func (t *tracer) resume(thread int, status unix.WaitStatus) error {
	switch signal := status.StopSignal(); {
	case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP:
		return t.beforeCall(thread)
	case signal == unix.SIGTRAP|0x80:
		return t.afterCall(thread)
	case signal == unix.SIGTRAP, signal == unix.SIGSTOP: // at the start of the program, or of a thread
		return unix.PtraceCont(thread, 0)
	default:
		return unix.PtraceCont(thread, int(signal))
	}
}

func (t *tracer) beforeCall(thread int) error {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(thread, &r)
	var v verdict
	if call, ok := describe(thread, &r); ok && err == nil {
		v = t.judge(call)
	}
	switch {
	case v.kill:
		return unix.Kill(t.pid, unix.SIGKILL)
	case v.fail != 0:
		r.Orig_rax, r.Rax = ^uint64(0), -uint64(v.fail) // no call, and its result
		err = unix.PtraceSetRegs(thread, &r)
	case v.succeeded != nil:
		t.awaited[thread] = v.succeeded
		return unix.PtraceSyscall(thread, 0)
	}
	return cmp.Or(err, unix.PtraceCont(thread, 0))
}

func (t *tracer) afterCall(thread int) error {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(thread, &r)
	if err == nil && r.Rax == 0 {
		t.awaited[thread]()
	}
	return cmp.Or(err, unix.PtraceCont(thread, 0))
}

func describe(thread int, r *unix.PtraceRegs) (call systemCall, ok bool) {
	call.effect = effects[r.Orig_rax]
	switch {
	case r.Orig_rax == unix.SYS_OPEN:
		return call, r.Rsi&unix.O_CREAT != 0
	case r.Orig_rax == unix.SYS_OPENAT:
		return call, r.Rdx&unix.O_CREAT != 0
	case call.effect != writes && call.effect != syncs:
		return call, true
	}
	var err error
	call.handle = fmt.Sprintf("/proc/%d/fd/%d", thread, r.Rdi)
	call.path, err = os.Readlink(call.handle)
	return call, err == nil
}
