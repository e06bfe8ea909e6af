package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock/internal/wake"
)

// member is one process's place in the consumer group. Its client only holds
// that place: each partition fetches through a client of its own, so a slow one
// holds up neither the others nor the heartbeat.
type member struct {
	db     DB
	config *Config
	topics map[string]*topic
	// admin asks about positions for all partitions, so that their own clients
	// connect to few brokers.
	admin *kgo.Client

	stop       context.CancelFunc
	advanced   chan struct{} // some partition's group offset is behind
	committing sync.Mutex    // keeps group offsets from going back

	mu    sync.Mutex
	owned []*partition
	err   error // the first that stopped it
}

func runMember(ctx context.Context, db DB, config *Config, admin *kgo.Client, topics map[string]*topic) error {
	// Not cancelled with the caller's cause, so that a stop always looks the same.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	m := &member{db: db, config: config, topics: topics, admin: admin, stop: stop, advanced: make(chan struct{}, 1)}
	client, err := config.newClient(
		kgo.ConsumerGroup(config.Group),
		kgo.ConsumeTopics(config.Topics...),
		kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, assigned map[string][]int32) {
			m.take(running, client, assigned)
		}),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			m.commitOffsets(ctx, client, m.release(among(revoked)))
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			m.release(among(lost))
		}),
	)
	if err != nil {
		return err
	}
	var committer sync.WaitGroup
	committer.Go(func() { m.followCommits(running, client) })
	m.watchGroup(running, client)
	committer.Wait()
	m.commitOffsets(context.WithoutCancel(ctx), client, m.release(func(*partition) bool { return true }))
	client.Close()

	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

func (m *member) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = cmp.Or(m.err, err)
	m.stop()
}

// refusals are the group's errors that joining again cannot mend.
var refusals = []error{
	kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.SaslAuthenticationFailed, kerr.InvalidGroupID,
	kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.FencedInstanceID, kerr.GroupMaxSizeReached,
}

// watchGroup polls for errors, which are all that a paused client gives.
func (m *member) watchGroup(ctx context.Context, client *kgo.Client) {
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachError(func(_ string, _ int32, err error) {
			if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
				m.fail(err)
			} else if ctx.Err() == nil {
				m.config.Logger.WarnContext(ctx, "the consumer group failed, and will be joined again", "group", m.config.Group, "error", err)
			}
		})
	}
}

func (m *member) take(ctx context.Context, client *kgo.Client, assigned map[string][]int32) {
	client.PauseFetchTopics(m.config.Topics...)
	heartbeat, _ := client.OptValue(kgo.HeartbeatInterval).(time.Duration)
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	for topic, numbers := range assigned {
		for _, number := range numbers {
			ctx, stop := context.WithCancel(ctx)
			p := &partition{member: m, topic: m.topics[topic], number: number, stop: stop, done: make(chan struct{})}
			m.owned = append(m.owned, p)
			m.config.Logger.InfoContext(ctx, "took a partition", "topic", topic, "partition", number)
			go func() {
				defer close(p.done)
				if err := p.ingest(ctx, heartbeat); err != nil {
					m.fail(err)
				}
			}()
		}
	}
}

func among(set map[string][]int32) func(*partition) bool {
	return func(p *partition) bool { return slices.Contains(set[p.topic.name], p.number) }
}

// release stops some partitions, and returns them once their rows are flushed.
func (m *member) release(chosen func(*partition) bool) []*partition {
	released := slices.DeleteFunc(m.partitions(), func(p *partition) bool { return !chosen(p) })
	for _, p := range released {
		p.stop()
	}
	for _, p := range released {
		<-p.done
		m.config.Logger.Info("gave up a partition", "topic", p.topic.name, "partition", p.number)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.owned = slices.DeleteFunc(m.owned, chosen)
	return released
}

func (m *member) partitions() []*partition {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.owned)
}

// followCommits keeps the group's offsets up with the channels' tokens.
func (m *member) followCommits(ctx context.Context, client *kgo.Client) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.advanced:
		}
		for !m.commitOffsets(ctx, client, m.partitions()) {
			if !wake.Sleep(ctx, nil, time.Second) {
				return
			}
		}
	}
}

// commitOffsets reports whether it succeeded. A failure costs only a stale lag figure.
func (m *member) commitOffsets(ctx context.Context, client *kgo.Client, partitions []*partition) bool {
	m.committing.Lock()
	defer m.committing.Unlock()
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, p := range partitions {
		if next := p.resumeAt.Load(); next != p.groupOffset {
			if offsets[p.topic.name] == nil {
				offsets[p.topic.name] = map[int32]kgo.EpochOffset{}
			}
			offsets[p.topic.name][p.number] = kgo.EpochOffset{Epoch: -1, Offset: next}
		}
	}
	if len(offsets) == 0 {
		return true
	}
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var failure error
	client.CommitOffsetsSync(limited, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, answer := range topic.Partitions {
				failure = cmp.Or(failure, kerr.ErrorForCode(answer.ErrorCode))
			}
		}
	})
	if failure != nil {
		if ctx.Err() == nil {
			m.config.Logger.WarnContext(ctx, "the group's offsets were not committed", "group", m.config.Group, "error", failure)
		}
		return false
	}
	for _, p := range partitions {
		if sent, ok := offsets[p.topic.name][p.number]; ok {
			p.groupOffset = sent.Offset
		}
	}
	return true
}
