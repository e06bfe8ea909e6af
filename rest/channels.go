package rest

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/types"
)

const (
	elasticName   = "ELASTIC"
	channelExpiry = 30 * 24 * time.Hour
)

// namedChannel returns the pipe and channel of a call that writes to one.
func (h *Handler) namedChannel(c *call) (t *target, name string, err error) {
	if t, err = h.pipeTarget(c, c.PathValue("pipe")); err != nil {
		return nil, "", err
	}
	switch name, err = c.PathValue("channel"), t.checkWriter(); {
	case err != nil:
		return nil, "", err
	case types.CheckName(name) != nil:
		return nil, "", malformed("a channel's name must be UTF-8 text of at most 255 characters, with no NUL")
	case strings.EqualFold(name, elasticName):
		return nil, "", malformed("the Elastic channel is always there, and is neither opened nor dropped")
	}
	return t, name, nil
}

func checkOffsetToken(token string) error {
	if len(token) > channel.MaxTokenSize || !utf8.ValidString(token) {
		return malformed("an offset token must be UTF-8 text of at most %d bytes", channel.MaxTokenSize)
	}
	return nil
}

type dropRequest struct {
	FailOnUncommitted bool `json:"fail_on_uncommitted_rows"`
}

type openRequest struct {
	dropRequest
	OffsetToken *string `json:"offset_token"`
}

type continuationBody struct {
	Next string `json:"next_continuation_token"`
}

type openBody struct {
	continuationBody
	Status channelStatus `json:"channel_status"`
}

// takeOver enters a channel's slot in order to end its session.
func (h *Handler) takeOver(ctx context.Context, key sessionKey, r dropRequest) (*slot, error) {
	at, err := h.sessions.enter(ctx, key)
	if err != nil || !r.FailOnUncommitted || at.session == nil {
		return at, err
	}
	status, err := at.session.channel.Status(ctx)
	if err == nil && status.Pending > 0 {
		err = errUncommitted
	}
	if err != nil {
		h.sessions.leave(at)
		return nil, err
	}
	return at, nil
}

func (h *Handler) openChannel(c *call) (reply, error) {
	t, name, err := h.namedChannel(c)
	if err != nil {
		return reply{}, err
	}
	request, err := readJSON[openRequest](h.bodies, c.Request, `{"offset_token":"7","fail_on_uncommitted_rows":true}`)
	if err == nil && request.OffsetToken != nil {
		err = checkOffsetToken(*request.OffsetToken)
	}
	if err != nil {
		return reply{}, err
	}
	at, err := h.takeOver(c.Context(), t.keyOf(name), request.dropRequest)
	if err != nil {
		return reply{}, err
	}
	defer h.sessions.leave(at)
	if err := h.sessions.makeRoom(at); err != nil {
		return reply{}, err
	}
	// An open that has fenced the older handle is seen through, whether or not its caller waits.
	ctx := context.WithoutCancel(c.Context())
	s, err := h.openSession(ctx, t, name, request.OffsetToken)
	if err != nil {
		return reply{}, err
	}
	h.sessions.set(at, s)
	status, err := s.channel.Status(ctx)
	if err != nil {
		return reply{}, err
	}
	status.OffsetToken = s.channel.OffsetToken() // in case the channel has another holder already
	return jsonReply(openBody{continuationBody{s.token(0)}, t.describeOpened(status)})
}

// openSession sets the channel's offset token, unless token is nil.
func (h *Handler) openSession(ctx context.Context, t *target, name string, token *string) (*session, error) {
	naming := h.sessions.namingLock(tables.Stored(t.table).ID)
	naming.Lock()
	defer naming.Unlock()
	all, err := h.candidates(ctx, t, name)
	if err != nil {
		return nil, err
	}
	stored, exists := t.find(all, name)
	if !exists {
		if stored.Name, err = t.freeName(all, name); err != nil {
			return nil, err
		}
	}
	l := &latency{now: h.options.Now}
	options := channel.Options{Pipe: t.through, Match: t.match(), MaxLag: h.options.MaxLag, ExpireAfter: channelExpiry, OnCommit: l.committed}
	ch, err := dbs.NewRESTChannels(h.db).Open(ctx, t.table, stored.Name, options, token)
	if err != nil {
		return nil, err
	}
	return newSession(ch, stored.Epoch+1, l), nil
}

// candidates returns the table's channels that the pipe's callers could mean by
// the names, or that stand in the way of new channels of those names.
func (h *Handler) candidates(ctx context.Context, t *target, names ...string) ([]channel.Status, error) {
	var stored []string
	for _, name := range names {
		stored = append(stored, t.storedNames(name)...)
	}
	return dbs.NewRESTChannels(h.db).Find(ctx, t.table, stored)
}

// storedChannel returns errNoChannel if there is none.
func (h *Handler) storedChannel(ctx context.Context, t *target, name string) (channel.Status, error) {
	all, err := h.candidates(ctx, t, name)
	if err != nil {
		return channel.Status{}, err
	}
	stored, exists := t.find(all, name)
	if !exists {
		return channel.Status{}, errNoChannel
	}
	return stored, nil
}

func (h *Handler) dropChannel(c *call) (reply, error) {
	t, name, err := h.namedChannel(c)
	if err != nil {
		return reply{}, err
	}
	request, err := readJSON[dropRequest](h.bodies, c.Request, `{"fail_on_uncommitted_rows":true}`)
	if err != nil {
		return reply{}, err
	}
	at, err := h.takeOver(c.Context(), t.keyOf(name), request)
	if err != nil {
		return reply{}, err
	}
	defer h.sessions.leave(at)
	stored, err := h.storedChannel(c.Context(), t, name)
	if err != nil {
		return reply{}, err
	}
	err = dbs.NewRESTChannels(h.db).Drop(c.Context(), t.table, stored.Name)
	if errors.Is(err, penstock.ErrNotFound) {
		return reply{}, errNoChannel
	} else if err != nil {
		return reply{}, err
	}
	h.sessions.set(at, nil)
	return jsonReply(okBody)
}
