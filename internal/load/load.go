// Package load is the one path by which rows enter a table, in three steps.
// Plan fixes what is to be done against one state of the table. Prepare turns
// staged files, appends or an INSERT's rows into durable data files. Commit makes them part of the table,
// unless what the plan saw has changed.
package load

import (
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
)

// Spec says how files become rows.
type Spec struct {
	Format   format.Format
	Match    format.Match
	Columns  []string          // those that the file fills; empty for all
	Select   []string          // an expression for each of those
	Metadata map[string]string // the METADATA$ name that fills each of these columns
	Truncate bool
	Location *time.Location
	AnyEpoch bool // every integer is time since 1970, as in Snowflake
	OnError  Policy
	// IsolateFaults skips a file that cannot be read as Unreadable, rather than
	// fail the load.
	IsolateFaults bool
	// Used is the definitions that the Spec came from, for the commit to check.
	Used *catalog.Used
	// ReadsOpenFiles is for a query, which shows a file as it is, finished or not.
	ReadsOpenFiles bool
	// EncodeRecipe returns the stored form of a recipe, or nil if it has none. It may be nil.
	EncodeRecipe func(Recipe) ([]byte, error)

	replay replaySpec
}

// Plan is a Spec bound to a table as of one commit.
type Plan struct {
	lake                   *lake.Lake
	state                  catalog.TableState
	at                     time.Time
	spec                   Spec
	columns                []types.Column
	parsed                 []types.Column // those, and then the inputs of the transform
	listed                 []int          // the columns that fields or expressions fill
	transform              *transform
	deleteWhen             *keyed.Condition // may be nil
	match                  parse.Match
	streaming              bool                                // it is for the lines of channels
	operation              Operation                           // of those lines
	variants               map[Operation]func() (*Plan, error) // see For
	fields                 []parse.Field
	traits                 parse.Traits // of the format
	parsePlan              *parse.Plan
	parser                 parse.Surveyor
	fallbacks              parse.Fallbacks // of a source whose folders name no column
	fills                  []fill
	fileNameColumns        []int // get METADATA$FILENAME as it is
	batches, parsedBatches *column.Pool
	evolves                bool                // it gives way to a plan with other columns, if its sources need those
	widenable              map[string][]string // see widenableColumns; nil unless it evolves
	isEvolved              bool                // it took the place of such a plan
}

var formats = wiring.Of[format.Reader]()

// NewPlan checks the spec against the table. Whatever decides which files to
// load must be read after state was, so that Commit can tell what came since.
func NewPlan(l *lake.Lake, state catalog.TableState, spec Spec) (*Plan, error) {
	return newPlan(l, state, spec, false)
}

func newPlan(l *lake.Lake, state catalog.TableState, spec Spec, streaming bool) (*Plan, error) {
	p := &Plan{lake: l, state: state, at: l.Now(), spec: spec, columns: state.Definition.Columns, streaming: streaming}
	if err := p.compile(); err != nil {
		return nil, err
	}
	if err := p.checkSpelledColumns(); err != nil {
		return nil, err
	}
	p.evolves = p.mayEvolve() && !p.takesDocuments()
	if p.evolves {
		p.widenable = p.widenableColumns()
	}
	return p, nil
}

func (p *Plan) mayEvolve() bool {
	return p.state.Definition.Evolve && len(p.spec.Columns)+len(p.spec.Select) == 0 && p.spec.Match != format.ByPosition
}

// takesDocuments reports whether records go whole into one column. A second
// column would have them spread over columns instead.
func (p *Plan) takesDocuments() bool {
	return p.spec.Match == format.MatchAuto && !p.neverWhole() && len(p.fields) == 1 && p.columns[p.fields[0].Column].Type.Kind.IsJSON()
}

func (p *Plan) compile() (err error) {
	p.traits = formats.NewTraits(p.spec.Format)
	p.parsed = slices.Clone(p.columns)
	p.match = parse.Match(p.spec.Match)
	p.fields, p.fills = nil, nil
	p.fileNameColumns = nil
	if err := p.assignColumns(); err != nil {
		return err
	}
	if err := p.planFallbacks(); err != nil {
		return err
	}
	if err := p.planDeleteWhen(); err != nil {
		return err
	}
	p.planVariants()
	p.batches, p.parsedBatches = column.NewPool(p.columns), column.NewPool(p.parsed)
	plan := &parse.Plan{
		Columns: p.parsed, Fields: p.fields, Match: p.match, Listed: len(p.spec.Columns)+len(p.spec.Select) > 0, Picked: p.transform != nil,
		Truncate: p.spec.Truncate, Location: p.spec.Location, AnyEpoch: p.spec.AnyEpoch, NeverWhole: p.neverWhole(),
		Tuning: parse.Tuning{Workers: p.lake.Workers}, Detected: p.spec.replay.format != nil && isAuto(p.spec.Format),
	}
	plan.Orders = p.fieldOrders()
	if p.mayEvolve() && p.takesDocuments() {
		plan.Unmatched = "and a table whose one column takes whole records evolves only if Match is ByName"
	} else if p.mayEvolve() {
		plan.Unmatched = fmt.Sprintf("and schema evolution cannot add it: its file shares no name with the table, "+
			"the load would add more than the table's MaxAddedColumns of %d, "+
			"or this name or one beside it is empty, too long, or another's in a different case", p.state.Definition.MaxAddedColumns)
	}
	p.parsePlan = plan
	p.parser, err = formats.NewParser(p.formatToParse(), plan)
	return err
}

// fieldOrders returns the orders in which the table's additive declarations have the plan's fields.
func (p *Plan) fieldOrders() types.Orders {
	if len(p.spec.Columns)+len(p.spec.Select) > 0 {
		return nil
	}
	columns := make([]types.Column, len(p.fields))
	for i, field := range p.fields {
		columns[i] = p.parsed[field.Column]
	}
	return slices.DeleteFunc(types.OrdersOf(columns), func(order []int) bool { return len(order) < p.spec.replay.fewestFields })
}

// keyOf returns what names are compared by.
func (p *Plan) keyOf(name string) string {
	if p.match == parse.ByExactName {
		return name
	}
	return types.Fold(name)
}

// Columns returns the columns of the rows that the plan makes.
func (p *Plan) Columns() []types.Column { return p.columns }

// assignColumns gives each column its one source: metadata, a field, an
// expression, or its default.
func (p *Plan) assignColumns() error {
	assigned := make([]bool, len(p.columns))
	if err := p.planMetadata(assigned); err != nil {
		return fmt.Errorf("IncludeMetadata: %w", err)
	}
	listed, err := p.listedColumns(assigned)
	if err != nil {
		return err
	}
	for _, i := range listed {
		if assigned[i] {
			return fmt.Errorf("column %q is in both the column list and IncludeMetadata", p.columns[i].Name)
		}
		assigned[i] = true
	}
	p.listed = listed
	if len(p.spec.Select) > 0 {
		if err := p.planSelect(listed); err != nil {
			return fmt.Errorf("the transformation: %w", err)
		}
		return p.planDefaults(assigned)
	}
	for position, i := range listed {
		p.fields = append(p.fields, parse.Field{Column: i, Position: position})
	}
	return p.planDefaults(assigned)
}

// listedColumns returns the positions of the columns that the fields or the expressions fill, in their order.
func (p *Plan) listedColumns(hasMetadata []bool) ([]int, error) {
	if names := p.columnList(); len(names) > 0 {
		listed, err := types.Pick(p.columns, names)
		if err != nil {
			return nil, fmt.Errorf("the column list: %w", err)
		}
		return listed, nil
	}
	var all []int
	for i := range p.columns {
		if !hasMetadata[i] {
			all = append(all, i)
		}
	}
	if len(p.spec.Select) == 0 {
		return all, nil
	}
	listed, err := types.ByPosition(p.columns, all, len(p.spec.Select))
	if err != nil {
		return nil, fmt.Errorf("the transformation: %w", err)
	}
	return listed, nil
}
