package pipe

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/penstock/penstock/internal/load"
)

// compiledOptions are the options of a Copy in parsed form. They depend on no table or stage.
type compiledOptions struct {
	pattern *regexp.Regexp // nil if every path matches
	spec    load.Spec
}

// compile refuses a Copy that is wrong whatever its table and its stage.
func (c Copy) compile() (compiledOptions, error) {
	if c.Into == "" {
		return compiledOptions{}, errors.New("the option Into names no table")
	}
	return c.compileWithoutTable()
}

func (c Copy) compileWithoutTable() (compiledOptions, error) {
	if len(c.Files) > MaxFiles {
		return compiledOptions{}, fmt.Errorf("the option Files has %d names, over the limit of %d; use Prefix or Pattern", len(c.Files), MaxFiles)
	}
	if c.SizeLimit < 0 {
		return compiledOptions{}, fmt.Errorf("the option SizeLimit is %d, below zero", c.SizeLimit)
	}
	pattern, err := compilePattern(c.Pattern)
	if err != nil {
		return compiledOptions{}, fmt.Errorf("the Pattern is not a regular expression such as `.*[.]csv`: %w", err)
	}
	onError, err := load.ParsePolicy(string(c.OnError))
	if err != nil {
		return compiledOptions{}, err
	}
	location, err := time.LoadLocation(c.TimeZone)
	if err != nil {
		return compiledOptions{}, fmt.Errorf("the option TimeZone: %w", err)
	}
	metadata := make(map[string]string, len(c.IncludeMetadata))
	for column, kind := range c.IncludeMetadata {
		metadata[column] = string(kind)
	}
	spec := load.Spec{
		Format:   c.Format,
		Match:    c.Match,
		Columns:  c.Columns,
		Select:   c.Select,
		Metadata: metadata,
		Truncate: c.TruncateColumns,
		Location: location,
		AnyEpoch: c.AnyEpoch,
		OnError:  onError,

		EncodeRecipe: c.encodeRecipe,
	}
	return compiledOptions{pattern: pattern, spec: spec}, nil
}

// compilePattern returns an expression that matches whole paths, or nil for no pattern.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	// The pattern must be valid alone, or a stray bracket could break out of the anchors.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?s:` + pattern + `)$`)
}
