package statement

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/expr"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

// copyOut is a COPY into a location, as it was written.
type copyOut struct {
	to          location
	query       statement
	table       catalog.Name // if the source is named, and not a query
	partitionBy string
	options     *options
}

func (s *Session) parseUnload(p *expr.Parser) statement {
	p.Expect("COPY")
	p.Expect("INTO")
	out := &copyOut{to: s.parseLocation(p), options: &options{}}
	if p.Expect("FROM"); p.Accept("(") {
		out.query = s.parseQuery(p)
		p.Expect(")")
	} else {
		out.table = s.name(p)
		out.query = s.everyRowOf(out.table)
	}
	for more := true; more; {
		p.Accept(",")
		next := parseOptions(p)
		switch at := p.Peek().Place; {
		case p.Accept("HEADER"):
			next.list = append(next.list, option{Place: at, name: "HEADER", value: value{text: "TRUE"}})
		case out.partitionBy == "" && p.Accept("PARTITION BY"):
			mark := p.Mark()
			p.Expression()
			out.partitionBy = p.Since(mark)
		default:
			more = false
		}
		for _, given := range next.list {
			p.Fail(out.options.add(given))
		}
	}
	return func(ctx context.Context) (*Result, error) {
		result, err := s.unload(ctx, out)
		return result, inSQL(err)
	}
}

// everyRowOf is the query of a whole table or view.
func (s *Session) everyRowOf(name catalog.Name) statement {
	p := expr.NewParser("SELECT * FROM "+quotedName(name), expr.Arguments{})
	p.NextStatement()
	query := s.parseQuery(p)
	return func(ctx context.Context) (*Result, error) {
		if p.Err() != nil {
			return nil, p.Err()
		}
		result, err := query(ctx)
		if placed, ok := errors.AsType[*expr.Error](err); ok {
			placed.Place = expr.Place{} // it is in text that the user did not write
		}
		return result, err
	}
}

func (s *Session) unload(ctx context.Context, out *copyOut) (*Result, error) {
	o := out.options
	if err := s.locate(ctx, &out.to); err != nil {
		return nil, err
	}
	from, err := s.tableToUnload(ctx, out)
	if err != nil {
		return nil, err
	}
	u, err := s.bindUnload(ctx, out, from)
	if err != nil {
		return nil, err
	}
	detailed, validates := o.boolean("DETAILED_OUTPUT", false), o.choice("VALIDATION_MODE", "", "RETURN_ROWS") != ""
	if err := o.done(); err != nil {
		return nil, err
	}
	rows, err := out.query(ctx)
	if err != nil || validates {
		return rows, err
	}
	defer rows.Close()
	if _, isJSON := u.Format.(format.JSON); isJSON && (len(rows.Columns) != 1 || !rows.Columns[0].Type.Kind.IsJSON()) {
		if err := s.beyond(out.to.Place, "unloading to JSON anything but one VARIANT column"); err != nil {
			return nil, err
		}
		u.GenericNames = false
	}
	if from != nil {
		u.From = out.table.Full() // which spares copying each value
	} else {
		u.Rows = &resultRecords{result: rows, schema: types.Schema(rows.Columns)}
	}
	written, err := s.db.Unload(ctx, u)
	if err != nil {
		return nil, err
	}
	return unloadResult(written, detailed), nil
}

// tableToUnload returns nil if the source is a query or a view, or is missing, which the query reports.
func (s *Session) tableToUnload(ctx context.Context, out *copyOut) (*catalog.Table, error) {
	if out.table == (catalog.Name{}) {
		return nil, nil
	}
	t, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, out.table)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	return &t, err
}

func (s *Session) bindUnload(ctx context.Context, out *copyOut, from *catalog.Table) (pipe.Unload, error) {
	o := out.options
	u := pipe.Unload{
		Into: out.to.stage, Prefix: out.to.path, PartitionBy: out.partitionBy, TimeZone: s.zone.String(),
		Single: o.boolean("SINGLE", false), Overwrite: o.boolean("OVERWRITE", false), MaxFileSize: o.count("MAX_FILE_SIZE", 0),
		Unique: o.boolean("INCLUDE_QUERY_ID", out.partitionBy != ""),
	}
	if out.partitionBy != "" && !u.Unique {
		o.refuse(o.take("INCLUDE_QUERY_ID"), "TRUE with PARTITION BY")
	}
	ofStage, err := s.defaultsAt(ctx, out.to)
	if err == nil {
		u.Access, err = s.takeURLAccess(ctx, o, out.to)
	}
	if err != nil {
		return u, err
	}
	levels := []stageDefaults{ofStage}
	if from != nil {
		levels = append(levels, tableDefaults(*from))
	}
	f, err := s.chooseFormat(ctx, o.take("FILE_FORMAT"), levels...)
	if err != nil {
		return u, err
	}
	header := o.boolean("HEADER", false)
	if u.Format, u.GenericNames = s.writtenAs(f, header), !header; f.kind == "PARQUET" {
		u.ParquetCompression = f.parquetCompression()
	}
	if u.Extension = f.extension(); u.Single && u.Extension != "" {
		s.notice("FILE_EXTENSION has no meaning with SINGLE, whose file is named by the path alone")
		u.Extension = ""
	}
	return u, nil
}

// writtenAs leaves out the options that, as in Snowflake, are for loading alone.
func (s *Session) writtenAs(f *fileFormat, header bool) format.Format {
	if encoding := strings.ToUpper(f.text("ENCODING", "UTF8")); encoding != "UTF8" && encoding != "UTF-8" {
		s.notice("ENCODING has no meaning in an unload, which is always UTF-8")
	}
	switch read := f.format.(type) {
	case format.CSV:
		if !header && (read.SkipLines > 0 || read.Header) {
			s.notice("the file format passes over a header, and the files have none; HEADER = TRUE writes one")
		}
		read.Header, read.SkipLines, read.SkipTrailer, read.Encoding = header, 0, 0, ""
		read.TrimSpace, read.SkipBlankLines, read.SkipEmptyRows, read.SingleLine = false, false, false, false
		if len(read.NullIf) > 0 && read.NullIf[0] == "" && read.Quote != format.None {
			read.NullIf, read.KeepEmpty = nil, false // NULL is an empty field, and empty text is two quotes
		}
		return read
	case format.JSON:
		if header {
			s.notice("HEADER has no meaning for JSON")
		}
		return format.JSON{
			DateFormat: read.DateFormat, TimeFormat: read.TimeFormat, TimestampFormat: read.TimestampFormat,
			BinaryFormat: read.BinaryFormat, Compression: read.Compression,
		}
	case format.Parquet:
		return format.Parquet{}
	default:
		return read // which the unload refuses by name
	}
}

func unloadResult(written *pipe.UnloadResult, detailed bool) *Result {
	result := listed("rows_unloaded INT, input_bytes INT, output_bytes INT", []any{written.Rows, written.InputSize, written.Size})
	if detailed {
		var rows [][]any
		for _, file := range written.Files {
			rows = append(rows, []any{file.Path, file.Size, file.Rows})
		}
		result = listed("FILE_NAME VARCHAR, FILE_SIZE INT, ROW_COUNT INT", rows...)
	}
	result.Affected = written.Rows
	return result
}

// resultRecords is a query's rows as an unload reads them. Their memory is Go's.
type resultRecords struct {
	result *Result
	schema *arrow.Schema
	record arrow.Record
	err    error
}

func (r *resultRecords) Next() bool {
	batch, err := r.result.Next()
	if err == nil {
		r.record = batch.Record(r.schema)
	} else if err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		r.err = err
	}
	return err == nil
}

func (r *resultRecords) Schema() *arrow.Schema { return r.schema }
func (r *resultRecords) Record() arrow.Record  { return r.record }
func (r *resultRecords) Err() error            { return r.err }
func (*resultRecords) Retain()                 {}
func (*resultRecords) Release()                {}
