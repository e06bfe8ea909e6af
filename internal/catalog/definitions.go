package catalog

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/types"
)

// TableDefinition is what is stored of a table. Package change has its rules.
type TableDefinition struct {
	Columns         []types.Column `json:"columns"`
	LastColumnID    int            `json:"lastColumnId"`
	Compression     string         `json:"compression"`
	TargetFileSize  int64          `json:"targetFileSize"`
	Evolve          bool           `json:"evolve,omitempty"`
	MaxAddedColumns int            `json:"maxAddedColumns,omitempty"`
	RedactRejects   bool           `json:"redactRejects,omitempty"` // ERROR_LOGGING = FALSE
	Expiry          *Expiry        `json:"expiry,omitempty"`        // nil unless its rows expire
	Upsert          *Upsert        `json:"upsert,omitempty"`        // nil unless it is keyed
	Keys            []Key          `json:"keys,omitempty"`
	Iceberg         *Iceberg       `json:"iceberg,omitempty"` // nil unless it is published
	StageID         string         `json:"stageId,omitempty"` // of its own stage, once it has been replaced
	Properties      Properties     `json:"properties,omitempty"`
}

// OnlyAddsNullsTo reports whether d is the earlier definition with more columns, all of
// which a load that does not know of them would leave NULL.
func (d TableDefinition) OnlyAddsNullsTo(earlier TableDefinition) bool {
	known := len(earlier.Columns)
	if len(d.Columns) <= known {
		return false
	}
	for _, c := range d.Columns[known:] {
		if c.NotNull || c.Default != "" || c.Initial != "" || c.Identity != (types.Identity{}) {
			return false
		}
	}
	d.Columns = d.Columns[:known]
	d.LastColumnID = earlier.LastColumnID
	return reflect.DeepEqual(d, earlier)
}

// Expiry says when a table's rows are deleted: once the time in a column is that long past.
type Expiry struct {
	Column int           `json:"column"` // by id
	After  time.Duration `json:"afterNanos"`
}

// Upsert makes a table keep one row for each key. table.Upsert documents the fields. It is never changed in place.
type Upsert struct {
	Key             []string      `json:"key"`
	SequenceBy      string        `json:"sequenceBy,omitempty"`
	DeleteWhen      string        `json:"deleteWhen,omitempty"`
	RememberDeletes time.Duration `json:"rememberNanos,omitempty"`
	// Salt goes into the hash of every key.
	Salt string `json:"salt"`
}

// Needs reports whether a column is a part of the key, or is the sequence. The Upsert may be nil.
func (u *Upsert) Needs(column string) bool {
	isIt := func(name string) bool { return types.Fold(name) == types.Fold(column) }
	return u != nil && (slices.ContainsFunc(u.Key, isIt) || isIt(u.SequenceBy))
}

// Iceberg says where a table is published. The zero value is beside its data.
type Iceberg struct {
	Catalog   string `json:"catalog,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Key is a constraint that is recorded and never enforced.
type Key struct {
	Name       string `json:"name,omitempty"`
	Kind       string `json:"kind"`
	Columns    []int  `json:"columns"`              // by id
	References string `json:"references,omitempty"` // SQL text
}

// The values of Key.Kind.
const (
	PrimaryKey = "PRIMARY KEY"
	UniqueKey  = "UNIQUE"
	ForeignKey = "FOREIGN KEY"
)

// The values of TableDefinition.Compression.
const (
	Snappy = "SNAPPY"
	Zstd   = "ZSTD"
)

// StageDefinition is what is stored of a named stage.
type StageDefinition struct {
	URL        string     `json:"url,omitempty"` // empty for an internal stage
	Access     Access     `json:"access,omitzero"`
	Properties Properties `json:"properties,omitempty"`
}

// PipeDefinition is what is stored of a pipe.
type PipeDefinition struct {
	Settings   json.RawMessage `json:"settings"` // what the user gave
	Location   string          `json:"location"` // the URL that its stage had then
	Source     string          `json:"source,omitempty"`
	Queue      bool            `json:"queue,omitempty"` // Source is a notification integration
	Watch      bool            `json:"watch,omitempty"`
	Properties Properties      `json:"properties,omitempty"`
}

// FormatDefinition is what is stored of a named file format.
type FormatDefinition struct {
	Properties Properties `json:"properties"`
}

// ViewDefinition is what is stored of a view.
type ViewDefinition struct {
	Properties Properties `json:"properties"`
}

// DatabaseDefinition is what is stored of a database.
type DatabaseDefinition struct {
	Properties Properties `json:"properties,omitempty"`
}

// SchemaDefinition is what is stored of a schema.
type SchemaDefinition struct {
	Properties Properties `json:"properties,omitempty"`
}

// IntegrationDefinition is what is stored of a storage or notification integration.
type IntegrationDefinition struct {
	Properties Properties `json:"properties"`

	// The rest is what the Properties mean.
	Enabled bool     `json:"enabled"`
	Scheme  string   `json:"scheme,omitempty"`  // of its cloud's storage
	Allowed []string `json:"allowed,omitempty"` // URLs or "*"; only a storage integration has any
	Blocked []string `json:"blocked,omitempty"`
	Queue   string   `json:"queue,omitempty"` // the address that events come from
	Access  Access   `json:"access,omitzero"`
}

// Properties are what only statements say of an object, such as its comment and
// its file format, as SQL text by the option's name. None is a secret.
type Properties map[string]string

func (DatabaseDefinition) kind() string    { return "database" }
func (SchemaDefinition) kind() string      { return "schema" }
func (IntegrationDefinition) kind() string { return "integration" }
func (FormatDefinition) kind() string      { return "file format" }
func (ViewDefinition) kind() string        { return "view" }
func (PipeDefinition) kind() string        { return "pipe" }
func (TableDefinition) kind() string       { return "table" }
func (StageDefinition) kind() string       { return "stage" }

// Definition is the stored form of one kind of object.
type Definition interface{ kind() string }
