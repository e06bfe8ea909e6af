package kafka

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// newClient lets the user's options override the defaults. The fixed options, on
// which safety rests, override both.
func (c *Config) newClient(fixed ...kgo.Opt) (*kgo.Client, error) {
	defaults := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.RecordDeliveryTimeout(30 * time.Second),
	}
	client, err := kgo.NewClient(slices.Concat(defaults, c.ClientOptions, fixed)...)
	if err != nil {
		return nil, fmt.Errorf("the client's options: %w", err)
	}
	return client, nil
}

// checkOptions refuses a client, made of the user's options alone, that would
// choose its own records.
func checkOptions(client *kgo.Client) error {
	reserved := []struct {
		name   string
		option any
	}{
		{"ConsumerGroup", kgo.ConsumerGroup},
		{"ShareGroup", kgo.ShareGroup},
		{"ConsumeTopics", kgo.ConsumeTopics},
		{"ConsumePartitions", kgo.ConsumePartitions},
		{"ConsumeRegex", kgo.ConsumeRegex},
		{"TransactionalID", kgo.TransactionalID},
	}
	for _, r := range reserved {
		if value := reflect.ValueOf(client.OptValue(r.option)); value.IsValid() && !value.IsZero() {
			return fmt.Errorf("ClientOptions may not have kgo.%s: the Config says what is consumed", r.name)
		}
	}
	if client.OptValue(kgo.ConsumeStartOffset) != kgo.NewOffset().AtStart() {
		return errors.New("ClientOptions may not set an offset: use Start")
	}
	return nil
}
