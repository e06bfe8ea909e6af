package format

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/penstock/penstock/internal/infer"
)

// documentColumn takes records that cannot be spread over columns.
const documentColumn = "document"

// InferOptions are the options of [Infer]. The zero value is the default.
type InferOptions struct {
	_ struct{} // literals must name their fields, so that there can be more
	// Name is the file's name, for errors and for detecting its compression.
	Name string
	// MaxRows is how many rows of CSV or JSON are looked at. By default it is
	// all of them, so that every value is known to fit.
	MaxRows int64
}

// Schema is the columns that hold the values of some files without damage. The
// zero value is that of no files.
type Schema struct {
	survey infer.Survey
	doubt  string // the first
}

// Infer works out the columns of one file. The options may be nil. It passes
// over bad rows, but a fault that ends the file is a [*RowError], and so is
// the first bad row of JSON that has no good one.
func Infer(ctx context.Context, source io.Reader, f Format, options *InferOptions) (*Schema, error) {
	if options == nil {
		options = &InferOptions{}
	}
	if options.MaxRows < 0 {
		return nil, fmt.Errorf("the option MaxRows is %d, below zero", options.MaxRows)
	}
	if source == nil {
		return nil, errNilSource
	}
	f, err := byValue(f)
	if err == nil {
		_, err = f.parser(documentPlan())
	}
	if err != nil {
		return nil, err
	}
	s := surveyor{ctx: ctx, source: sourceOf(source, options.Name), maxRows: options.MaxRows}
	if err := s.survey(f); err != nil {
		return nil, asRowError(err)
	}
	if s.doubt != "" && options.Name != "" {
		s.doubt = fmt.Sprintf("in file %q, %s", options.Name, s.doubt)
	}
	return &Schema{s.Survey, s.doubt}, nil
}

// Merge widens the schema to hold the files of another too. Names are compared
// without regard to case.
func (s *Schema) Merge(other *Schema) {
	s.survey.Merge(&other.survey)
	s.doubt = cmp.Or(s.doubt, other.doubt)
}

// Columns returns the columns in the order in which they were first met: none
// for empty files, and c1, c2 and so on for CSV with no header. XML, and records
// that are not all objects with usable names, get one VARIANT called "document".
//
// A column is NOT NULL only if the schema of every file says so.
func (s *Schema) Columns() []Column {
	if s.isDocuments() {
		return []Column{{Name: documentColumn, Type: Variant}}
	}
	var columns []Column
	for _, f := range s.survey.Fields {
		columns = append(columns, Column{Name: f.Name, Type: Type(f.Type().String()), NotNull: !f.Nullable && f.Present == s.survey.Rows})
	}
	return columns
}

func (s *Schema) isDocuments() bool {
	return s.survey.Documents != "" || len(s.survey.Fields) == 0 && s.survey.Rows > 0
}

// Match returns how the files are to be matched with the Columns. It matters
// where there is just one, and it holds JSON.
func (s *Schema) Match() Match {
	if fields := s.survey.Fields; !s.isDocuments() && len(fields) == 1 && fields[0].Type().Kind.IsJSON() {
		return ByName
	}
	return MatchAuto
}

// Warnings says why columns that look like numbers or dates are text, why
// records are kept whole, and if a header was a guess.
func (s *Schema) Warnings() []string {
	if s.survey.Documents != "" {
		return []string{"the records are kept whole, because " + s.survey.Documents}
	}
	warnings := []string{s.doubt}
	for _, f := range s.survey.Fields {
		warnings = append(warnings, f.Warning())
	}
	return slices.DeleteFunc(warnings, func(w string) bool { return w == "" })
}
