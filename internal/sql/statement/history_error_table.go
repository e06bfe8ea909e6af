package statement

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// errorMetadata is the column error_metadata.
type errorMetadata struct {
	Service string       `json:"service"`
	Message string       `json:"error_message"`
	Source  string       `json:"error_source,omitempty"`
	Details errorDetails `json:"details"`
}

type errorDetails struct {
	Pipe        string `json:"pipe_name,omitempty"`
	File        string `json:"file_name,omitempty"`
	Line        int64  `json:"line,omitempty"`
	Channel     string `json:"channel_name,omitempty"`
	After       string `json:"offset_token_lower_bound,omitempty"`
	Through     string `json:"offset_token_upper_bound,omitempty"`
	ContentType string `json:"error_data_content_type,omitempty"`
}

const streamingService = "snowpipe_streaming"

func (s *Session) callErrorTable(ctx context.Context, a *callArguments) (*Result, error) {
	name := a.object("TABLE_NAME")
	if a.err != nil {
		return nil, a.err
	}
	return s.errorTable(ctx, name)
}

const errorTableColumns = "timestamp TIMESTAMP_LTZ, query_id VARCHAR, error_code INT, error_metadata OBJECT, error_data OBJECT"

// errorTable is ERROR_TABLE(name): the rejected rows of files, and then those of channels.
func (s *Session) errorTable(ctx context.Context, name catalog.Name) (*Result, error) {
	t, err := s.tableToReport(ctx, name)
	if err != nil {
		return nil, err
	}
	return streamed(errorTableColumns, func(yield func([]any, error) bool) {
		if s.yieldFileErrors(ctx, t, yield) {
			s.yieldChannelErrors(ctx, t, yield)
		}
	}), nil
}

func (s *Session) yieldFileErrors(ctx context.Context, t catalog.Table, yield func([]any, error) bool) (more bool) {
	metadata, told := s.metadataOf(t), ""
	for e, err := range metadata.History(ctx, time.Time{}, time.Time{}) {
		if err != nil {
			yield(nil, err)
			return false
		}
		if e.FirstError == nil || e.FirstError.Code == types.CodeMissingFileRow || e.LoadID == told {
			continue
		}
		by, _ := catalog.ParseName(e.Pipe) // zero for bulk COPY
		service := "copy"
		if told = e.LoadID; e.Pipe != "" {
			service = "snowpipe"
		}
		for r, err := range metadata.Rejects(ctx, e.LoadID) {
			var row []any
			if err == nil {
				row, err = errorTableRow(e.Time, e.LoadID, service, r, errorDetails{Pipe: by.Object, File: r.File, Line: r.Line})
			}
			if !yield(row, err) || err != nil {
				return false
			}
		}
	}
	return true
}

func (s *Session) yieldChannelErrors(ctx context.Context, t catalog.Table, yield func([]any, error) bool) {
	for r, err := range s.metadataOf(t).StreamRejects(ctx, time.Time{}, time.Time{}) {
		var row []any
		if err == nil {
			details := errorDetails{Pipe: streamingPipeOf(t.Name, r.Pipe).Object, Channel: "ELASTIC"}
			if r.Channel != "" {
				details.Channel, details.After, details.Through = r.Channel, r.After, r.Through
			}
			row, err = errorTableRow(r.Time, "", streamingService, &r.RowError, details)
		}
		if !yield(row, err) || err != nil {
			return
		}
	}
}

func errorTableRow(at time.Time, loadID, service string, r *format.RowError, details errorDetails) ([]any, error) {
	record := r.Record
	switch {
	case !utf8.ValidString(record):
		record, details.ContentType = base64.StdEncoding.EncodeToString([]byte(record)), "binary-base64"
	case service != streamingService:
	case json.Valid([]byte(record)):
		details.ContentType = "json"
	default:
		details.ContentType = "json-invalid"
	}
	metadata, metadataErr := json.Marshal(errorMetadata{service, sqlWords(r.Message), r.Column, details})
	data, dataErr := json.Marshal(map[string]string{"$1": record})
	return []any{at, orNull(loadID), errorNumberOf(r), string(metadata), string(data)}, errors.Join(metadataErr, dataErr)
}
