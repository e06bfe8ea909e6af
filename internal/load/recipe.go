package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// Recipe is what a load knew of a file that loaded in part. With the load's options, it
// makes the same rows of the file's rejects as that load would have made for a fixed table.
type Recipe struct {
	Method
	File     File
	Location string // the URL of the file's stage
	Header   string // of CSV that was matched by name
}

// Method is the part of a recipe that like files share.
type Method struct {
	Format format.Format // as it was given, or as it was detected
	// Fields are the columns that were filled by position, if the load had no list of them.
	Fields []string
	// NeedsFile says that the rejects must be read from the staged file. The text that is kept of
	// a binary record is a description, and a record may have a meaning only among its neighbours.
	NeedsFile bool
}

func (j *job) encodeRecipe(header string) ([]byte, error) {
	p := j.plan
	if p.spec.EncodeRecipe == nil {
		return nil, nil
	}
	f := j.outcome.Detected
	if f == nil {
		f = formats.NewValue(p.spec.Format)
	}
	_, isCSV := f.(format.CSV)
	_, isJSON := f.(format.JSON)
	isPositionalCSV := isCSV && header == ""
	// There the first record tells whether the file has fields for its folders.
	dependsOnFirstRecord := isPositionalCSV && len(p.traits.PartitionOf(j.file.Path).Folders) > 0
	keepsText := (isCSV || isJSON) && !p.state.Definition.RedactRejects

	r := Recipe{Method: Method{Format: f, NeedsFile: !keepsText || dependsOnFirstRecord}, File: j.file, Location: j.queue.load.location}
	if !r.NeedsFile {
		r.Header = header
		r.Format = formatOfKeptText(f, header != "")
	}
	isPositional := isPositionalCSV || p.match == parse.ByPosition || p.transform != nil || p.takesDocuments()
	if isPositional && len(p.spec.Columns) == 0 {
		r.Fields = p.listedNames()
	}
	return p.spec.EncodeRecipe(r)
}

func (p *Plan) listedNames() []string {
	names := make([]string, len(p.listed))
	for i, column := range p.listed {
		names[i] = p.columns[column].Name
	}
	return names
}

// formatOfKeptText returns the format of a file's rejected records, one after another and after any header.
func formatOfKeptText(f format.Format, hasHeader bool) format.Format {
	switch f := f.(type) {
	case format.CSV:
		f.Compression = format.Uncompressed
		f.Encoding = ""
		f.KeepBOM = true
		f.SkipLines = 0
		f.SkipTrailer = 0
		f.SkipTrailingEmptyRows = false
		f.SkipRepeatedHeaders = false
		if !hasHeader {
			f.Header = false
			f.RowNames = false
			f.UniqueNames = false
		}
		return f
	case format.JSON:
		f.Compression = format.Uncompressed
		f.Encoding = ""
		f.StripOuterArray = false
		f.RecordsKey = ""
		return f
	default:
		return f
	}
}

// readings yields how each file that loads was read.
func (l *Prepared) readings(yield func(catalog.Reading) bool) {
	for i := range l.Files {
		f := &l.Files[i]
		r := catalog.Reading{Path: f.Path, URL: cmp.Or(f.RealURL, l.location+f.Path), FirstRow: f.Earlier.records + 1}
		if o := l.outcomes[i].unusual; o != nil {
			if o.Status != loadmeta.Loaded && o.Status != loadmeta.PartiallyLoaded {
				continue
			}
			r.Recipe = o.recipe
		}
		if !yield(r) {
			return
		}
	}
}

// replaySpec is how the plan of a replay differs from that of the first load.
type replaySpec struct {
	format format.Format // is parsed in place of the Spec's, whose traits still hold
	fields []string      // take the place of a column list that the Spec lacks
	byName bool          // the first load spread each record over columns
	// fewestFields keeps a record that was cut short from passing for one of a shorter additive declaration.
	fewestFields int
}

// neverWhole reports whether records go by name even into a lone JSON column. Those of a
// replay do if they did before the table lost its other columns.
func (p *Plan) neverWhole() bool { return p.streaming || p.spec.replay.byName }

func (p *Plan) formatToParse() format.Format {
	if p.spec.replay.format != nil {
		return p.spec.replay.format
	}
	return p.spec.Format
}

func (p *Plan) columnList() []string {
	if len(p.spec.Columns) > 0 {
		return p.spec.Columns
	}
	return p.spec.replay.fields
}

func isAuto(f format.Format) bool {
	_, is := formats.NewValue(f).(format.Auto)
	return is
}

// Cure says which change to its table can make a reject load.
type Cure uint8

// The cures.
const (
	NoCure      Cure = iota // the record itself is malformed
	FixColumns              // a column has another type or constraint, or a name has gained a column
	MoreColumns             // a record of CSV that is matched by position has gained columns for its last fields
)

// CureOf returns the cure of a reject that was read by that method, under that spec.
func CureOf(r *parse.Reject, m Method, spec Spec) Cure {
	code := r.Code
	csv, isCSV := m.Format.(format.CSV)
	widthIsTheTables := isCSV && m.Fields != nil && len(spec.Select) == 0
	isWidthFault := code == types.CodeColumnCount || code == types.CodeTooManyFields || code == types.CodeTooFewFields
	switch {
	case widthIsTheTables && (code == types.CodeNewColumn || isWidthFault && !csv.Ragged):
		return MoreColumns
	case !isCSV && code == types.CodeColumnCount: // none of the record's names had a column
		return FixColumns
	case code == types.CodeJSON && r.Column != "": // the record is sound, and the value for one column is no JSON
		return FixColumns
	case types.Category(code) == "parsing":
		return NoCure
	default:
		return FixColumns
	}
}

// NewReplayPlan is NewPlan for the rejects of files that were read by one method, and that have one cure.
func NewReplayPlan(l *lake.Lake, state catalog.TableState, spec Spec, m Method, cure Cure) (*Plan, error) {
	spec.replay.format = m.Format
	spec.replay.byName = m.Fields == nil && len(spec.Columns) == 0
	if cure != MoreColumns {
		spec.replay.fields = m.Fields
		return NewPlan(l, state, spec)
	}
	spec.replay.fewestFields = len(m.Fields)
	p, err := NewPlan(l, state, spec)
	if err != nil {
		return nil, err
	}
	now := p.listedNames()
	isSameName := func(a, b string) bool { return types.Fold(a) == types.Fold(b) }
	if len(now) < len(m.Fields) || !slices.EqualFunc(now[:len(m.Fields)], m.Fields, isSameName) {
		return nil, fmt.Errorf("their fields go by position, and the table's first %d columns are no longer those that it had", len(m.Fields))
	}
	return p, nil
}
