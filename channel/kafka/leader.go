package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These requests name one partition, and so go to its leader alone, and do not
// wait for another partition's broker.

// logBound is an end of a partition, as a ListOffsets request names it.
type logBound struct {
	timestamp int64
	isolation int8
}

var (
	logStart     = logBound{timestamp: -2}
	logEnd       = logBound{timestamp: -1}
	committedEnd = logBound{timestamp: -1, isolation: 1} // before any open transaction
)

// listOffset returns one end of the partition. The epoch of an end is that of the current leader.
func (p *partition) listOffset(ctx context.Context, b logBound) (position, error) {
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Partition = p.number
	asked.Timestamp = b.timestamp
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = b.isolation
	request.Topics = []kmsg.ListOffsetsRequestTopic{
		{Topic: p.topic.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}},
	}
	response, err := request.RequestWith(ctx, p.member.admin)
	if err != nil {
		return position{}, fmt.Errorf("list offsets: %w", err)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return position{}, fmt.Errorf("list offsets: %w", kerr.UnknownTopicOrPartition)
	}
	answer := response.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		return position{}, fmt.Errorf("list offsets: %w", err)
	}
	return position{answer.Offset, answer.LeaderEpoch}, nil
}

// endOfEpoch returns the first offset that a later leader wrote, or -1 if the
// broker keeps no record of epochs.
func (p *partition) endOfEpoch(ctx context.Context, epoch int32) (int64, error) {
	asked := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
	asked.Partition = p.number
	asked.LeaderEpoch = epoch
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1 // a consumer
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{
		{Topic: p.topic.name, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{asked}},
	}
	response, err := request.RequestWith(ctx, p.member.admin)
	if err != nil {
		return 0, fmt.Errorf("find the end of leader epoch %d: %w", epoch, err)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, fmt.Errorf("find the end of leader epoch %d: %w", epoch, kerr.UnknownTopicOrPartition)
	}
	answer := response.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		return 0, fmt.Errorf("find the end of leader epoch %d: %w", epoch, err)
	}
	return answer.EndOffset, nil
}
