package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// console is what a command reads and writes. Any output clears the progress line first.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	progress       *progressLine
	// keyboard is standard input, if both that and standard error are terminals.
	keyboard *os.File
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	progress := &progressLine{}
	c := &console{stdin: stdin, stdout: clearingWriter{stdout, progress}, stderr: clearingWriter{stderr, progress}, progress: progress}
	if screen, ok := stderr.(*os.File); !ok || !isTerminal(screen) {
		return c
	}
	progress.terminal = stderr
	if keyboard, ok := stdin.(*os.File); ok && isTerminal(keyboard) {
		c.keyboard = keyboard
	}
	return c
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (c *console) warn(text string) { fmt.Fprintln(c.stderr, "warning:", printable(text)) }

type clearingWriter struct {
	to       io.Writer
	progress *progressLine
}

func (w clearingWriter) Write(p []byte) (int, error) {
	w.progress.clear()
	return w.to.Write(p)
}

const (
	redrawInterval = 200 * time.Millisecond // quicker work shows no progress
	progressWidth  = 64                     // a line that wraps could not be erased
	eraseLine      = "\r\x1b[K"
)

// progressLine keeps one line of a terminal up to date with what is being done, and for how long.
type progressLine struct {
	terminal io.Writer // nil if there is none

	mu      sync.Mutex
	text    string // empty while there is nothing to show
	started time.Time
	isDrawn bool
	timer   *time.Timer
}

// show sets the text, which stays until the next output.
func (l *progressLine) show(text string) {
	if l.terminal == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text == "" {
		l.started = time.Now()
		l.timer = time.AfterFunc(redrawInterval, l.redraw)
	}
	l.text = text
}

func (l *progressLine) redraw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text == "" {
		return
	}
	fmt.Fprintf(l.terminal, "%s%s (%s)", eraseLine, clip(printable(l.text), progressWidth), time.Since(l.started).Truncate(time.Second))
	l.isDrawn = true
	l.timer.Reset(redrawInterval)
}

func (l *progressLine) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text == "" {
		return
	}
	l.timer.Stop()
	if l.isDrawn {
		fmt.Fprint(l.terminal, eraseLine)
	}
	l.text, l.isDrawn = "", false
}
