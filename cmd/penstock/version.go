package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the tool's version",
		usage:   "[-json]",
		details: "Version prints the version of the module that the tool was built from, and that of Go.",
		example: "-json",
		define: func(flags *flag.FlagSet) action {
			asJSON := jsonFlag(flags)
			return func(_ context.Context, c *console, _ []string) error { return printVersion(c, *asJSON) }
		},
	}
}

func printVersion(c *console, asJSON bool) error {
	report := struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{"(devel)", runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		report.Version = build.Main.Version
	}
	if asJSON {
		return writeJSON(c.stdout, report)
	}
	_, err := fmt.Fprintln(c.stdout, "penstock", report.Version, report.Go, report.Platform)
	return err
}
