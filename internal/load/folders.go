package load

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/hive"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// fileFills is how the columns of one file are filled, beside its own fields.
type fileFills struct {
	fills     []fill
	fallbacks parse.Fallbacks
	refusal   *parse.Reject // fails the file, if it has any record
	warnings  []string
}

// addFolders treats each key=value folder of a path as a field of every record,
// unless the record has a field of that name itself.
func (p *Plan) addFolders(to *fileFills, path string) {
	partition := p.traits.PartitionOf(path)
	if len(partition.Folders) == 0 {
		return
	}
	to.fallbacks = slices.Clone(to.fallbacks)
	for i, folder := range partition.Folders {
		field := slices.IndexFunc(p.fields, func(f parse.Field) bool { return p.isNameOf(folder.Key, p.columns[f.Column]) })
		if field < 0 {
			p.leaveOut(to, partition, folder, path)
			continue
		}
		f := fill{column: p.fields[field].Column, scope: absentRows}
		c := p.columns[f.column]
		value, shortened, fault := p.folderValue(folder, c, partition.Spelling)
		if shortened {
			to.warnings = append(to.warnings, "rounded or cut to fit its column: the folder "+types.Quote(folder.Key))
		}
		if contradicts(folder, partition.Folders[:i]) {
			fault = types.Errorf(types.CodeColumnCount, "an outer folder gives it another value")
		}
		f.value = value
		if fault != nil {
			message := fmt.Sprintf("the folder %s: %s", types.Quote(folder.Key), fault.Message)
			f.fault = &parse.Reject{Code: fault.Code, Message: message, File: path, Column: c.Name}
		}
		// The folder takes the place of the column's default.
		to.fills = slices.DeleteFunc(to.fills, func(other fill) bool { return other.column == f.column })
		to.fills = append(to.fills, f)
		to.fallbacks[field] = parse.ToFolder
	}
}

func (p *Plan) isNameOf(name string, c types.Column) bool { return p.keyOf(name) == p.keyOf(c.Name) }

func contradicts(folder hive.Folder, outer []hive.Folder) bool {
	return slices.ContainsFunc(outer, func(other hive.Folder) bool {
		return types.Fold(other.Key) == types.Fold(folder.Key) && !bytes.Equal(other.Value, folder.Value)
	})
}

// leaveOut handles a folder that names none of the columns to be read.
func (p *Plan) leaveOut(to *fileFills, partition hive.Partition, folder hive.Folder, path string) {
	if partition.Derived {
		return
	}
	isFilledOtherwise := slices.ContainsFunc(p.columns, func(c types.Column) bool { return p.isNameOf(folder.Key, c) })
	if isFilledOtherwise || p.takesDocuments() || !p.parsePlan.RefusesUnmatched() {
		to.warnings = append(to.warnings, "not loaded, because no column to be read has its name: the folder "+types.Quote(folder.Key))
		return
	}
	if to.refusal != nil {
		return
	}
	var names []string
	for _, c := range p.columns {
		names = append(names, c.Name)
	}
	fault := p.parsePlan.Refusal("folder", folder.Key, types.Nearest(folder.Key, names))
	to.refusal = &parse.Reject{Code: fault.Code, Message: fault.Message, File: path}
}

// folderValue converts a folder's value to one row of a column.
func (p *Plan) folderValue(folder hive.Folder, c types.Column, spelling convert.Options) (_ *column.Vector, shortened bool, _ *types.Error) {
	text := folder.Value
	switch {
	case !utf8.Valid(text):
		return nil, false, types.Errorf(types.CodeEncoding, "%s is not valid text", types.Quote(text))
	case len(text) == 0 && c.Type.Kind != types.Varchar:
		text = nil
	case c.Type.Kind.IsJSON():
		text = spell.Quoted(nil, text)
	}
	if text == nil && c.NotNull {
		return nil, false, types.NullError()
	}
	spelling.Location, spelling.Truncate = p.spec.Location, p.spec.Truncate
	converter, err := convert.New(c.Type, spelling.For(c))
	if err != nil {
		return nil, false, types.Errorf(types.CodeCast, "%v", err)
	}
	value := column.NewVector(c.Type)
	var report convert.Report
	converter.Append(&value, [][]byte{text}, &report)
	if len(report.Failed) > 0 {
		return nil, false, converter.Explain(text)
	}
	return &value, report.Shortened > 0, nil
}
