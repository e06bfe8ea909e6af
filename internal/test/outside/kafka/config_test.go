package kafka_test

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestAWrongSetupIsRefusedBeforeTheGroupIsJoined(t *testing.T) {
	c, l := setUp(t)
	says(t, kafka.Consume(t.Context(), l.DB, kafka.Config{Topics: []string{"t"}}), "no Brokers")
	says(t, kafka.Consume(t.Context(), nil, kafka.Config{}), "the DB is nil")
	for want, config := range map[string]kafka.Config{
		"no Topics":                    {Topics: []string{}},
		"has no name":                  {Topics: []string{""}},
		`look up topic "absent"`:       {Topics: []string{"absent"}},
		"the DeadLetterTopic: look up": {DeadLetterTopic: "absent"},
		"round for ever":               {DeadLetterTopic: "t"},
		"no Start 9":                   {Start: 9},
		`"typo" is in Tables`:          {Tables: map[string]string{"typo": "t"}},
		"or set RecordContent":         {Tables: map[string]string{"t": "absent"}},
		"no column RECORD_CONTENT":     {RecordContent: true},
		"kgo.ConsumeTopics":            {ClientOptions: []kgo.Opt{kgo.ConsumeTopics("dead")}},
		"kgo.ConsumerGroup":            {ClientOptions: []kgo.Opt{kgo.ConsumerGroup("other")}},
		"use Start":                    {ClientOptions: []kgo.Opt{kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd())}},
	} {
		says(t, c.consume(l, config).result(), want)
	}
	laketest.Equal(t, c.GroupInfo("penstock"), nil)
}

func TestAnEndedContextIsNoError(t *testing.T) {
	c, l := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, kafka.Consume(ctx, l.DB, quick(c.ListenAddrs(), kafka.Config{})))
	says(t, kafka.Consume(ctx, l.DB, quick(c.ListenAddrs(), kafka.Config{ClientOptions: []kgo.Opt{kgo.ConsumerGroup("other")}})), "kgo.ConsumerGroup")
}

func TestAGroupThatRefusesTheMemberIsAnError(t *testing.T) {
	c, l := setUp(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	is(t, c.consume(l, kafka.Config{}).result(), kerr.GroupAuthorizationFailed)
}

func TestClientOptionsReachEveryConnection(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t, 1, kfake.EnableSASL(), kfake.Superuser("PLAIN", "loader", "dummy")), laketest.New(t, columns)
	login := kgo.SASL(plain.Auth{User: "loader", Pass: "dummy"}.AsMechanism())
	check(t, c.client(login).ProduceSync(t.Context(), values(`{"id":1}`, "bad")...).FirstErr())
	c.consume(l, kafka.Config{ClientOptions: []kgo.Opt{login}, DeadLetterTopic: "dead"}).reach("1").stop()
	laketest.Equal(t, l.Rows("id"), "1")
	laketest.Equal(t, c.groupOffset(), 2)
	laketest.Equal(t, c.PartitionInfo("dead", 0).HighWatermark, 1)
}

func TestChannelName(t *testing.T) {
	laketest.Equal(t, kafka.ChannelName("", "a.b", 3), "penstock/a.b/3")
	long := strings.Repeat("x", 249)
	a, b := kafka.ChannelName("group-a", long, 3), kafka.ChannelName("group-b", long, 3)
	if a == b || len(a) > 255 || !strings.HasSuffix(a, "/3") {
		t.Errorf("long names are %s and %s", a, b)
	}
}
