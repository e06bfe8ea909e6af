package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/table"
)

// topic is one of the Topics, as it was when Consume began.
type topic struct {
	name    string
	origin  origin
	table   *table.Table
	columns map[string]bool // folded
	evolves bool
	// incarnation tells the table from one that replaces it.
	incarnation string
	// followed says that the group has loaded from it. reset has the channels
	// that were told to start over.
	followed   bool
	reset      map[string]bool
	partitions int
}

// resolveTopics finds what is wrong with the setup before the group is disturbed.
func resolveTopics(ctx context.Context, db DB, config *Config, client *kgo.Client) (_ map[string]*topic, err error) {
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
		t := &topic{name: name}
		if t.origin, t.partitions, err = describe(ctx, client, name); err != nil {
			return nil, err
		}
		if t.table, err = tableOf(ctx, db, config, name); err != nil {
			return nil, fmt.Errorf("the table of topic %q: %w", name, err)
		}
		if err := t.inspectTable(ctx, db, config); err != nil {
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
	if err == nil && len(response.Topics) != 1 {
		err = fmt.Errorf("the broker described %d topics", len(response.Topics))
	}
	if err == nil {
		err = kerr.ErrorForCode(response.Topics[0].ErrorCode)
	}
	if err != nil {
		return origin{}, 0, fmt.Errorf("look up topic %q: %w", topic, err)
	}
	o := origin{topicID: response.Topics[0].TopicID}
	if response.ClusterID != nil {
		o.cluster = *response.ClusterID
	}
	return o, len(response.Topics[0].Partitions), nil
}

func tableOf(ctx context.Context, db DB, config *Config, topic string) (*table.Table, error) {
	name, mapped := config.Tables[topic]
	if !mapped {
		// Quoted, so that the topic's dots do not name a schema.
		name = `"` + strings.ReplaceAll(topic, `"`, `""`) + `"`
	}
	t, err := db.Table(ctx, name)
	switch missing := errors.Is(err, catalog.ErrNotFound); {
	case missing && config.RecordContent:
		return db.CreateTable(ctx, name, []table.Column{{Name: metadataColumn, Type: format.Variant}, {Name: contentColumn, Type: format.Variant}})
	case missing:
		return nil, fmt.Errorf("%w; create it with a column for each field, or set RecordContent", err)
	default:
		return t, err
	}
}

func (t *topic) inspectTable(ctx context.Context, db DB, config *Config) (err error) {
	if t.incarnation, err = tables.Incarnation(ctx, t.table); err != nil {
		return err
	}
	columns, columnsErr := t.table.Columns(ctx)
	statuses, channelsErr := db.Channels(ctx, t.table)
	options, optionsErr := t.table.Options(ctx)
	if err := cmp.Or(columnsErr, channelsErr, optionsErr); err != nil {
		return err
	}
	t.columns, t.reset, t.evolves = map[string]bool{}, map[string]bool{}, options.Evolve
	for _, c := range columns {
		t.columns[types.Fold(c.Name)] = true
	}
	if config.RecordContent && !t.columns[contentColumn] {
		return fmt.Errorf("%q has no column %s, so every value would be left out", t.table.Name(), contentColumn)
	}
	ours := strings.TrimSuffix(ChannelName(config.Group, t.name, 0), "0")
	for _, c := range statuses {
		if strings.HasPrefix(c.Name, ours) {
			t.followed, t.reset[c.Name] = t.followed || c.OffsetToken != "", c.Origin == ""
		}
	}
	return nil
}

// checkNotReplaced keeps a partition from starting over because its channel went with
// a replaced table. The replacement may well have the rows that were loaded.
func (t *topic) checkNotReplaced(ctx context.Context) error {
	now, err := tables.Incarnation(ctx, t.table)
	if err != nil {
		return err
	}
	if now != t.incarnation {
		return channel.Permanent(errors.New("the table was replaced, and its offset tokens went with it; the next Consume begins at Start"))
	}
	return nil
}
