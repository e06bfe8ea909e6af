package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	ctrlC = 3
	// maxLineLength is where package term starts to drop what is typed.
	maxLineLength = 4096
)

// errDiscarded means that the statement which was being typed must not run.
var errDiscarded = errors.New("the statement is discarded")

// lineEditor reads lines from a terminal, with editing keys and a history.
type lineEditor struct {
	keyboard *os.File
	screen   io.Writer
	terminal *term.Terminal
	sawCtrlC bool // package term gives io.EOF for Ctrl-C, as it does for Ctrl-D
}

func newLineEditor(keyboard *os.File, screen io.Writer) *lineEditor {
	e := &lineEditor{keyboard: keyboard, screen: screen}
	e.reset()
	return e
}

// reset forgets the line that was being typed, and keeps the history.
func (e *lineEditor) reset() {
	fresh := term.NewTerminal(e, "")
	fresh.AutoCompleteCallback = insertTab
	if e.terminal != nil {
		fresh.History = e.terminal.History
	}
	e.terminal, e.sawCtrlC = fresh, false
}

// insertTab keeps the tabs of pasted text, which package term would drop.
func insertTab(line string, at int, key rune) (newLine string, newAt int, ok bool) {
	if key != '\t' {
		return "", 0, false
	}
	return line[:at] + "\t" + line[at:], at + 1, true
}

func (e *lineEditor) Read(p []byte) (int, error) {
	n, err := e.keyboard.Read(p)
	e.sawCtrlC = e.sawCtrlC || bytes.IndexByte(p[:n], ctrlC) >= 0
	return n, err
}

func (e *lineEditor) Write(p []byte) (int, error) { return e.screen.Write(p) }

// readLine has the terminal in raw mode only while it reads, so that Ctrl-C is a signal while a statement runs.
func (e *lineEditor) readLine(prompt string) (line string, err error) {
	fd := int(e.keyboard.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(fd, cooked)) }()

	e.terminal.SetPrompt(prompt)
	if width, height, err := term.GetSize(fd); err == nil && width > 0 { // else the default size has to do
		if err := e.terminal.SetSize(width, height); err != nil {
			return "", err
		}
	}
	line, err = e.terminal.ReadLine()
	switch {
	case errors.Is(err, io.EOF) && e.sawCtrlC:
		fmt.Fprint(e.screen, "^C\r\n")
		e.reset()
		return "", errDiscarded
	case err != nil:
		fmt.Fprint(e.screen, "\r\n")
		return "", err
	case utf8.RuneCountInString(line) >= maxLineLength:
		// The prompt ends, since the pasted lines after this one would run as a statement of their own.
		return "", fmt.Errorf("a line at the prompt must have under %d characters; run the statement from a file", maxLineLength)
	}
	return line, nil
}
