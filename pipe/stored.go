package pipe

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
)

// The types of this file are the stored form of a pipe's settings. Their JSON names
// and codes are part of the lake's format, and change only with a migration.

type storedSettings struct {
	Copy    storedCopy    `json:"copy"`
	Format  storedFormat  `json:"format,omitzero"`
	Options storedOptions `json:"options"`
}

// storedCopy has the options of a Copy that a pipe may have.
type storedCopy struct {
	Into               string              `json:"into"`
	Columns            []string            `json:"columns,omitzero"`
	Select             []string            `json:"select,omitzero"`
	From               string              `json:"from,omitzero"`
	Prefix             string              `json:"prefix,omitzero"`
	Pattern            string              `json:"pattern,omitzero"`
	Match              string              `json:"match,omitzero"`
	IncludeMetadata    map[string]Metadata `json:"includeMetadata,omitzero"`
	TruncateColumns    bool                `json:"truncateColumns,omitzero"`
	TimeZone           string              `json:"timeZone,omitzero"`
	AnyEpoch           bool                `json:"anyEpoch,omitzero"`
	OnError            OnError             `json:"onError"`
	LoadUncertainFiles bool                `json:"loadUncertainFiles,omitzero"`
	DedupByContent     bool                `json:"dedupByContent,omitzero"`
}

// storedOptions converts to and from Options, so the compiler notices an option that it lacks.
type storedOptions struct {
	AutoIngest    bool          `json:"autoIngest,omitzero"`
	Events        string        `json:"events,omitzero"`
	Poll          time.Duration `json:"pollNanos,omitzero"`
	Reconcile     time.Duration `json:"reconcileNanos,omitzero"`
	LoadExisting  bool          `json:"loadExisting,omitzero"`
	IncludeHidden bool          `json:"includeHidden,omitzero"`
	Settle        time.Duration `json:"settleNanos,omitzero"`
	EveryVersion  bool          `json:"everyVersion,omitzero"`
	ReplaceRows   bool          `json:"replaceRows,omitzero"`
	LoadRetention time.Duration `json:"loadRetentionNanos,omitzero"`
}

var matchCodes = map[format.Match]string{
	format.MatchAuto: "", format.ByPosition: "position", format.ByName: "name", format.ByExactName: "exactName",
}

func matchOf(code string) (format.Match, error) {
	for match, known := range matchCodes {
		if known == code {
			return match, nil
		}
	}
	return 0, catalog.Unknown(fmt.Sprintf("way of matching %q", code))
}

func (s settings) encode() (json.RawMessage, error) {
	c := s.Copy
	f, err := storeFormat(c.Format)
	if err != nil {
		return nil, err
	}
	stored := storedCopy{
		Into:               c.Into,
		Columns:            c.Columns,
		Select:             c.Select,
		From:               c.From,
		Prefix:             c.Prefix,
		Pattern:            c.Pattern,
		Match:              matchCodes[c.Match],
		IncludeMetadata:    c.IncludeMetadata,
		TruncateColumns:    c.TruncateColumns,
		TimeZone:           c.TimeZone,
		AnyEpoch:           c.AnyEpoch,
		OnError:            c.OnError,
		LoadUncertainFiles: c.LoadUncertainFiles,
		DedupByContent:     c.DedupByContent,
	}
	return json.Marshal(storedSettings{Copy: stored, Format: f, Options: storedOptions(s.Options)})
}

func decodeSettings(pipe catalog.Pipe) (settings, error) {
	s, err := parseSettings(pipe.Definition.Settings)
	if err != nil {
		return settings{}, fmt.Errorf("pipe %q: %w", pipe.Name, err)
	}
	return s, nil
}

func parseSettings(text []byte) (settings, error) {
	var stored storedSettings
	if err := catalog.Decode(text, &stored); err != nil {
		return settings{}, err
	}
	c := stored.Copy
	match, err := matchOf(c.Match)
	if err != nil {
		return settings{}, err
	}
	return settings{
		Copy: Copy{
			Into:               c.Into,
			Columns:            c.Columns,
			Select:             c.Select,
			From:               c.From,
			Prefix:             c.Prefix,
			Pattern:            c.Pattern,
			Format:             stored.Format.format(),
			Match:              match,
			IncludeMetadata:    c.IncludeMetadata,
			TruncateColumns:    c.TruncateColumns,
			TimeZone:           c.TimeZone,
			AnyEpoch:           c.AnyEpoch,
			OnError:            c.OnError,
			LoadUncertainFiles: c.LoadUncertainFiles,
			DedupByContent:     c.DedupByContent,
		},
		Options: Options(stored.Options),
	}, nil
}
