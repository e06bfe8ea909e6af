package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/table"
)

// topic is one of the Topics, as it was when Consume began.
type topic struct {
	name        string
	origin      origin
	db          *penstock.DB
	table       *table.Table
	columns     map[string]bool // folded
	evolves     bool
	key         []types.Column // empty unless the table is keyed
	hasSequence bool
	// incarnation tells the table from one that replaces it.
	incarnation string

	hasTokens  bool            // the group has loaded from the topic
	wasReset   map[string]bool // by the name of a channel
	partitions int
}

// resolveTopics finds what is wrong with the setup before the group is disturbed.
func resolveTopics(ctx context.Context, db *penstock.DB, config *Config, client *kgo.Client) (map[string]*topic, error) {
	if err := checkOptions(client); err != nil {
		return nil, err
	}
	if config.DeadLetterTopic != "" {
		if _, err := originOf(ctx, client, config.DeadLetterTopic); err != nil {
			return nil, fmt.Errorf("the DeadLetterTopic: %w", err)
		}
	}
	topics := map[string]*topic{}
	for _, name := range config.Topics {
		o, partitions, err := describe(ctx, client, name)
		if err != nil {
			return nil, err
		}
		t := &topic{name: name, origin: o, partitions: partitions}
		if err := t.resolveTable(ctx, db, config); err != nil {
			return nil, fmt.Errorf("the table of topic %q: %w", name, err)
		}
		topics[name] = t
	}
	return topics, nil
}

func originOf(ctx context.Context, client *kgo.Client, topic string) (origin, error) {
	o, _, err := describe(ctx, client, topic)
	return o, err
}

// describe asks a broker, since the client's cache would hide a new topic.
func describe(ctx context.Context, client *kgo.Client, topic string) (_ origin, partitions int, _ error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return origin{}, 0, fmt.Errorf("look up topic %q: %w", topic, err)
	}
	if len(response.Topics) != 1 {
		return origin{}, 0, fmt.Errorf("look up topic %q: the broker described %d topics", topic, len(response.Topics))
	}
	answer := response.Topics[0]
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		return origin{}, 0, fmt.Errorf("look up topic %q: %w", topic, err)
	}
	o := origin{topicID: answer.TopicID}
	if response.ClusterID != nil {
		o.cluster = *response.ClusterID
	}
	return o, len(answer.Partitions), nil
}

func tableOf(ctx context.Context, db *penstock.DB, config *Config, topic string) (*table.Table, error) {
	name, mapped := config.Tables[topic]
	if !mapped {
		// Quoted, so that the topic's dots do not name a schema.
		name = `"` + strings.ReplaceAll(topic, `"`, `""`) + `"`
	}
	t, err := db.Table(ctx, name)
	if !errors.Is(err, penstock.ErrNotFound) {
		return t, err
	}
	if !config.RecordContent {
		return nil, fmt.Errorf("%w; create it with a column for each field, or set RecordContent", err)
	}
	return db.CreateTable(ctx, name, []table.Column{
		{Name: metadataColumn, Type: format.Variant},
		{Name: contentColumn, Type: format.Variant},
	})
}

// resolveTable finds or creates the topic's table, and reads its columns and channels.
func (t *topic) resolveTable(ctx context.Context, db *penstock.DB, config *Config) (err error) {
	t.table, err = tableOf(ctx, db, config, t.name)
	if err != nil {
		return err
	}
	t.db = db
	t.incarnation, err = t.currentIncarnation(ctx)
	if err != nil {
		return err
	}
	if err := t.readColumns(ctx); err != nil {
		return err
	}
	if config.RecordContent && !t.columns[contentColumn] {
		return fmt.Errorf("%q has no column %s, so every value would be left out", t.table.Name(), contentColumn)
	}
	if err := t.readKey(ctx); err != nil {
		return err
	}
	if err := t.checkTombstones(config); err != nil {
		return err
	}
	return t.readChannels(ctx, db, config.Group)
}

func (t *topic) readColumns(ctx context.Context) error {
	columns, err := t.table.Columns(ctx)
	if err != nil {
		return err
	}
	options, err := t.table.Options(ctx)
	if err != nil {
		return err
	}
	t.evolves = options.Evolve
	t.columns = map[string]bool{}
	for _, c := range columns {
		t.columns[types.Fold(c.Name)] = true
	}
	return nil
}

func (t *topic) readChannels(ctx context.Context, db *penstock.DB, group string) error {
	statuses, err := db.Channels(ctx, t.table)
	if err != nil {
		return err
	}
	t.wasReset = map[string]bool{}
	prefix := strings.TrimSuffix(ChannelName(group, t.name, 0), "0")
	for _, c := range statuses {
		if !strings.HasPrefix(c.Name, prefix) {
			continue
		}
		if c.OffsetToken != "" {
			t.hasTokens = true
		}
		t.wasReset[c.Name] = c.Origin == "" // only a reset leaves a channel of ours with no origin
	}
	return nil
}

// checkNotReplaced keeps a partition from starting over because its channel went with
// a replaced table. The replacement may well have the rows that were loaded.
func (t *topic) checkNotReplaced(ctx context.Context) error {
	now, err := t.currentIncarnation(ctx)
	if err != nil {
		return err
	}
	if now != t.incarnation {
		return channel.Permanent(errors.New(
			"the table was replaced, and its offset tokens went with it; the next Consume begins at Start"))
	}
	return nil
}

// currentIncarnation returns a text that changes each time that CREATE OR REPLACE TABLE replaces the table.
func (t *topic) currentIncarnation(ctx context.Context) (string, error) {
	state, err := dbs.Lake(t.db).Catalog.State(ctx, tables.Stored(t.table))
	if err != nil {
		return "", err
	}
	return catalog.TableStageID(state.Table), nil // each replacement gets a stage of its own
}
