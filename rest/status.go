package rest

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/types"
)

type channelStatus struct {
	Database    string  `json:"database_name"`
	Schema      string  `json:"schema_name"`
	Pipe        string  `json:"pipe_name"`
	Channel     string  `json:"channel_name"`
	Code        string  `json:"channel_status_code"`
	OffsetToken *string `json:"last_committed_offset_token"`
	Created     int64   `json:"created_on_ms"`
	Inserted    int64   `json:"rows_inserted"`
	Parsed      int64   `json:"rows_parsed"`
	// Snowflake names this count one way on opening, and another in a bulk status. Only
	// one may be set: clients that read the names as aliases refuse a reply with both.
	ErrorCount   *int64  `json:"rows_error_count,omitzero"`
	Errors       *int64  `json:"rows_errors,omitzero"`
	ErrorOffset  *string `json:"last_error_offset_upper_bound"`
	ErrorMessage *string `json:"last_error_message"`
	ErrorTime    *int64  `json:"last_error_timestamp"`
	Latency      int64   `json:"snowflake_avg_processing_latency_ms"`
}

func (t *target) describeOpened(s channel.Status) channelStatus {
	d := t.describe(s)
	d.ErrorCount = &s.RowsRejected
	return d
}

func (t *target) describeInBulk(s channel.Status) channelStatus {
	d := t.describe(s)
	d.Errors = &s.RowsRejected
	return d
}

func (t *target) describe(s channel.Status) channelStatus {
	name, _ := t.nameOf(s)
	d := channelStatus{
		Database: t.name.Database, Schema: t.name.Schema, Pipe: t.name.Object, Channel: name, Code: "SUCCESS",
		OffsetToken: orNull(s.OffsetToken), Created: s.Created.UnixMilli(),
		Inserted: s.RowsLoaded, Parsed: s.RowsLoaded + s.RowsRejected,
	}
	if s.RowsRejected > 0 {
		d.ErrorOffset, d.ErrorMessage, d.ErrorTime = orNull(s.LastRejectToken), new(redact(s.LastReject)), new(s.LastRejectTime.UnixMilli())
	}
	return d
}

var rejectCode = regexp.MustCompile(`\(error (\d{6})\)$`)

// redact keeps only the code of a row's error. Even its column may be a key of the row.
func redact(reject string) string {
	const rest = "the table's rejected rows have the row and the cause"
	if match := rejectCode.FindStringSubmatch(reject); match != nil {
		return fmt.Sprintf("a row was rejected with error %s (%s); %s", match[1], types.Category(match[1]), rest)
	}
	return "a row was rejected; " + rest
}

type bulkStatusRequest struct {
	Names []string `json:"channel_names"`
}

type bulkStatusBody struct {
	Statuses map[string]channelStatus `json:"channel_statuses"`
}

func (h *Handler) bulkStatus(c *call) (reply, error) {
	pipeName, ok := strings.CutSuffix(c.PathValue("pipeAndCall"), ":bulk-channel-status")
	if !ok {
		return reply{}, errNoEndpoint
	}
	t, err := h.pipeTarget(c, pipeName)
	if err == nil && t.held&monitor == 0 {
		err = t.checkWriter()
	}
	if err != nil {
		return reply{}, err
	}
	request, err := readJSON[bulkStatusRequest](h.bodies, c.Request, `{"channel_names":["a","b"]}`)
	if err != nil {
		return reply{}, err
	} else if request.Names == nil {
		return reply{}, malformed("the body lacks channel_names")
	}
	wanted := map[string]bool{}
	for _, name := range request.Names {
		wanted[name] = true
	}
	statuses, err := h.namedStatuses(c.Context(), t, wanted)
	if err == nil && wanted[elasticName] {
		err = h.addElasticStatus(c.Context(), t, statuses)
	}
	if err != nil {
		return reply{}, err
	}
	return jsonReply(bulkStatusBody{statuses})
}

func (h *Handler) namedStatuses(ctx context.Context, t *target, wanted map[string]bool) (map[string]channelStatus, error) {
	all, err := h.candidates(ctx, t, slices.Collect(maps.Keys(wanted))...)
	if err != nil {
		return nil, err
	}
	statuses := map[string]channelStatus{}
	for _, stored := range all {
		name, ours := t.nameOf(stored)
		if !ours || !wanted[name] {
			continue
		}
		described := t.describeInBulk(stored)
		if s := h.sessions.peek(t.keyOf(name)); s != nil && s.channel.Name() == stored.Name {
			own, err := s.channel.Status(ctx)
			if err != nil {
				return nil, err
			}
			described.Latency = s.latency.milliseconds()
			if hasFailed(own) && own.Epoch == s.epoch {
				s.told.Store(true)
				described.Code = errInvalid.code
			}
		}
		statuses[name] = described
	}
	return statuses, nil
}

// addElasticStatus adds that of the table's Elastic channel, once it has had an append.
func (h *Handler) addElasticStatus(ctx context.Context, t *target, statuses map[string]channelStatus) error {
	elastic, err := h.db.OpenElastic(ctx, t.table)
	if err != nil {
		return err
	}
	status, err := elastic.Status(ctx)
	if err == nil && !status.Created.IsZero() {
		status.Name, status.LastRejectToken = elasticName, "" // which is somebody's request id
		statuses[elasticName] = t.describeInBulk(status)
	}
	return err
}
