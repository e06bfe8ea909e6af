package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// unlimited is the maxArgs of a command that takes a list.
const unlimited = math.MaxInt

// command is one of the tool's commands, with its help.
type command struct {
	name    string
	summary string // a line in the list of commands
	usage   string // what follows the name
	details string
	example string

	minArgs, maxArgs int // after the flags
	// define declares the flags, and returns what runs once they are parsed.
	define func(flags *flag.FlagSet) action
}

type action func(ctx context.Context, c *console, args []string) error

func (cmd command) run(ctx context.Context, c *console, args []string) error {
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard) // main prints the error, once
	act := cmd.define(flags)
	err := cmd.parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		cmd.printHelp(c.stdout, flags)
		return nil
	}
	if err != nil {
		fmt.Fprintf(c.stderr, "usage: penstock %s %s\n", cmd.name, cmd.usage)
		return err
	}
	return act(ctx, c, flags.Args())
}

func (cmd command) parse(flags *flag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	for _, arg := range flags.Args() {
		// A later error would quote the argument, with its password.
		if strings.HasPrefix(arg, "postgres://") || strings.HasPrefix(arg, "postgresql://") {
			return errors.New("a PostgreSQL URL must follow -catalog, before the other arguments")
		}
		// Taken for a path, a late -dir would leave the command to act on the default lake.
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if strings.HasPrefix(arg, "-") && flags.Lookup(name) != nil && !slices.Contains(args, "--") {
			return fmt.Errorf("-%s must come before the other arguments", name)
		}
	}
	if flags.NArg() < cmd.minArgs {
		return errors.New("an argument is missing")
	}
	if flags.NArg() > cmd.maxArgs {
		return errors.New("there are too many arguments")
	}
	return nil
}

func (cmd command) printHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "usage: penstock %s %s\n\n%s\n\nFlags:\n", cmd.name, cmd.usage, cmd.details)
	flags.SetOutput(w)
	flags.PrintDefaults()
	fmt.Fprintf(w, "\nExample:\n  penstock %s %s\n", cmd.name, cmd.example)
}

func jsonFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("json", false, "report as JSON")
}

func isSet(flags *flag.FlagSet, name string) (found bool) {
	flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}
