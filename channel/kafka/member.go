package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/wake"
)

// member is one process's place in the consumer group. Its client only holds
// that place: each partition fetches through a client of its own, so a slow one
// holds up neither the others nor the heartbeat.
type member struct {
	db     *penstock.DB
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
	err   error // the first failure, which stopped the member
}

func runMember(ctx context.Context, db *penstock.DB, config *Config, admin *kgo.Client, topics map[string]*topic) error {
	// Not cancelled with the caller's cause, so that a stop always looks the same.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	unlink := context.AfterFunc(ctx, stop)
	defer unlink()
	m := &member{db: db, config: config, topics: topics, admin: admin, stop: stop, advanced: make(chan struct{}, 1)}
	client, err := config.newClient(
		kgo.ConsumerGroup(config.Group),
		kgo.ConsumeTopics(config.Topics...),
		kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, assigned map[string][]int32) {
			m.startPartitions(running, client, assigned)
		}),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			stopped := m.stopPartitions(among(revoked))
			m.commitOffsets(ctx, client, stopped)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			m.stopPartitions(among(lost))
		}),
	)
	if err != nil {
		return err
	}
	var committer sync.WaitGroup
	committer.Go(func() { m.followCommits(running, client) })
	m.watchGroup(running, client)
	committer.Wait()
	stopped := m.stopPartitions(func(*partition) bool { return true })
	m.commitOffsets(context.WithoutCancel(ctx), client, stopped)
	client.Close()

	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

func (m *member) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil {
		m.err = err
	}
	m.stop()
}

// refusals are the group's errors that joining again cannot fix.
var refusals = []error{
	kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.SaslAuthenticationFailed, kerr.InvalidGroupID,
	kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.FencedInstanceID, kerr.GroupMaxSizeReached,
}

// watchGroup polls for errors, which are all that a paused client gives.
func (m *member) watchGroup(ctx context.Context, client *kgo.Client) {
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachError(func(_ string, _ int32, err error) {
			switch {
			case isRefusal(err):
				m.fail(err)
			case ctx.Err() == nil:
				m.config.Logger.WarnContext(ctx, "the consumer group failed, and will be joined again",
					"group", m.config.Group, "error", err)
			}
		})
	}
}

func isRefusal(err error) bool {
	return slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
}

func (m *member) startPartitions(ctx context.Context, client *kgo.Client, assigned map[string][]int32) {
	client.PauseFetchTopics(m.config.Topics...) // each partition fetches through its own client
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

// stopPartitions returns the chosen partitions once their rows are flushed.
func (m *member) stopPartitions(chosen func(*partition) bool) []*partition {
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
	offsets := changedOffsets(partitions)
	if len(offsets) == 0 {
		return true
	}
	if err := sendOffsets(ctx, client, offsets); err != nil {
		if ctx.Err() == nil {
			m.config.Logger.WarnContext(ctx, "the group's offsets were not committed", "group", m.config.Group, "error", err)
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

// groupOffsets are by topic and partition.
type groupOffsets = map[string]map[int32]kgo.EpochOffset

// changedOffsets needs the member's lock for committing.
func changedOffsets(partitions []*partition) groupOffsets {
	offsets := groupOffsets{}
	for _, p := range partitions {
		next := p.resumeAt.Load()
		if next == p.groupOffset {
			continue
		}
		if offsets[p.topic.name] == nil {
			offsets[p.topic.name] = map[int32]kgo.EpochOffset{}
		}
		offsets[p.topic.name][p.number] = kgo.EpochOffset{Epoch: noEpoch, Offset: next}
	}
	return offsets
}

func sendOffsets(ctx context.Context, client *kgo.Client, offsets groupOffsets) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var response *kmsg.OffsetCommitResponse
	var requestErr error
	onDone := func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, r *kmsg.OffsetCommitResponse, err error) {
		response = r
		requestErr = err
	}
	client.CommitOffsetsSync(ctx, offsets, onDone)
	if requestErr != nil {
		return requestErr
	}
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
