package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/penstock/penstock/channel"
)

const maxRequestIDSize = 256

var okBody = struct {
	Message string `json:"message"`
}{"OK"}

func (h *Handler) appendToPipe(c *call) (reply, error) {
	if !strings.EqualFold(c.PathValue("channel"), elasticName) {
		return h.appendNamed(c)
	}
	t, err := h.pipeTarget(c, c.PathValue("pipe"))
	if err != nil {
		return reply{}, err
	}
	return h.appendElastic(c, t)
}

func (h *Handler) appendToTable(c *call) (reply, error) {
	name, ok := c.nameOf(c.PathValue("table"))
	if !ok {
		return reply{}, errNoTable
	}
	t, err := h.tableTarget(c, name, errNoTable)
	if err != nil {
		return reply{}, err
	}
	return h.appendElastic(c, t)
}

// tokens returns those of a named append. Only the last row's offset is stored.
func (c *call) tokens() (continuation, offset string, err error) {
	continuation, end, only := c.query.Get("continuationToken"), c.query.Get("endOffsetToken"), c.query.Get("offsetToken")
	switch offset = cmp.Or(end, only); {
	case continuation == "":
		return "", "", malformed("continuationToken is required; to open the channel gives the first")
	case only != "" && only != offset:
		return "", "", malformed("offsetToken and endOffsetToken differ")
	case offset == "" && c.query.Get("startOffsetToken") != "":
		return "", "", malformed("startOffsetToken needs an endOffsetToken")
	}
	return continuation, offset, checkOffsetToken(offset)
}

func (h *Handler) appendNamed(c *call) (reply, error) {
	t, name, err := h.namedChannel(c)
	if err != nil {
		return reply{}, err
	}
	continuation, offset, err := c.tokens()
	if err != nil {
		return reply{}, err
	}
	rows, release, err := h.bodies.read(c.Request, rowLimits)
	if err != nil {
		return reply{}, err
	}
	defer release()
	at, err := h.sessions.enter(c.Context(), t.keyOf(name))
	if err != nil {
		return reply{}, err
	}
	defer h.sessions.leave(at)

	next, err := appendTo(c.Context(), at.session, continuation, offset, rows)
	if errors.Is(err, channel.ErrFenced) {
		h.sessions.set(at, nil)
		_, err = h.storedChannel(c.Context(), t, name)
		err = cmp.Or[error](err, errStale)
	}
	if err != nil {
		return reply{}, err
	}
	return jsonReply(continuationBody{next})
}

// appendTo returns ErrFenced unless the session, which may be nil, holds its channel.
func appendTo(ctx context.Context, s *session, continuation, offset string, rows []byte) (next string, err error) {
	// The handle alone would not learn of another process's open until its next commit.
	if err := checkHolder(ctx, s); err != nil {
		return "", err
	}
	waiting, cancel := patiently(ctx)
	defer cancel()
	if next, err = s.append(waiting, continuation, offset, rows); err != nil {
		return "", cmp.Or(checkHolder(ctx, s), context.Cause(waiting), err)
	}
	return next, nil
}

func checkHolder(ctx context.Context, s *session) error {
	if s == nil {
		return channel.ErrFenced
	}
	status, err := s.channel.Status(ctx)
	if hasFailed(status) {
		s.told.Store(true)
		return errInvalid
	}
	return cmp.Or(err, status.Err)
}

// hasFailed reports whether a handle has lost rows by a fault, and not to a newer one.
func hasFailed(s channel.Status) bool { return s.Err != nil && !errors.Is(s.Err, channel.ErrFenced) }

func (c *call) checkElasticQuery() error {
	for _, parameter := range []string{"continuationToken", "offsetToken", "startOffsetToken", "endOffsetToken"} {
		if c.query.Has(parameter) {
			return malformed("an Elastic append takes no %s", parameter)
		}
	}
	if _, err := strconv.ParseUint(cmp.Or(c.query.Get("retryCount"), "0"), 10, 63); err != nil {
		return malformed("retryCount must be a whole number")
	}
	if len(c.query.Get("requestId")) > maxRequestIDSize {
		return malformed("requestId is over the limit of %d bytes", maxRequestIDSize)
	}
	return nil
}

func (h *Handler) appendElastic(c *call, t *target) (reply, error) {
	if err := cmp.Or(t.checkWriter(), c.checkElasticQuery()); err != nil {
		return reply{}, err
	}
	// A handle for each request, so that none is told of another's failed commit.
	elastic, err := h.db.OpenElastic(c.Context(), t.table, channel.ElasticOptions{Pipe: t.through, Match: t.match()})
	if err != nil {
		return reply{}, err
	}
	ack, err := h.buffer(c, t, elastic)
	if err != nil {
		return reply{}, err
	}
	// A client that leaves without an answer will retry, so the DB's Flush need not report a failure.
	ack.Then(func(channel.Commit, error) {})
	if _, err := ack.Wait(c.Context()); err != nil {
		return reply{}, err
	}
	return jsonReply(okBody)
}

// buffer lets go of the body before the commit is waited for.
func (h *Handler) buffer(c *call, t *target, elastic *channel.Elastic) (ack *channel.Ack, err error) {
	rows, release, err := h.bodies.read(c.Request, rowLimits)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := patiently(c.Context())
	defer cancel()
	if id := c.query.Get("requestId"); id == "" {
		ack, err = elastic.Append(ctx, channel.NDJSON(rows))
	} else {
		// Only a true retry is dropped: an id that comes again from another user, or with other rows, loses nothing.
		sum := digestOf(rows, c.name, keyOf(t.name))
		ack, err = elastic.AppendOnce(ctx, fmt.Sprintf("%s/%x", strings.ToValidUTF8(id, "\ufffd"), sum[:16]), channel.NDJSON(rows))
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return ack, nil
}
