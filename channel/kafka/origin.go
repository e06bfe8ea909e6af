package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"
)

// origin distinguishes a topic from any other of its name. A part is zero if the brokers
// are too old to give it, and an upgrade gives it to a topic that is still the same.
type origin struct {
	cluster string
	topicID [16]byte
}

const originScheme = "kafka:"

// String is stored with each channel. It formats the id as Kafka's tools do.
func (o origin) String() string {
	return originScheme + o.cluster + "/" + base64.RawURLEncoding.EncodeToString(o.topicID[:])
}

func parseOrigin(text string) (o origin, ok bool) {
	text, ok = strings.CutPrefix(text, originScheme)
	slash := strings.LastIndexByte(text, '/')
	if !ok || slash < 0 {
		return origin{}, false
	}
	id, err := base64.RawURLEncoding.DecodeString(text[slash+1:])
	if err != nil || len(id) != len(o.topicID) {
		return origin{}, false
	}
	return origin{cluster: text[:slash], topicID: [16]byte(id)}, true
}

// merge returns all that two origins know of a topic, unless a part that both have differs.
func (o origin) merge(other origin) (merged origin, same bool) {
	if differ(o.cluster, other.cluster) || differ(o.topicID, other.topicID) {
		return origin{}, false
	}
	return origin{cluster: cmp.Or(o.cluster, other.cluster), topicID: cmp.Or(o.topicID, other.topicID)}, true
}

// differ reports whether two ids are both known, and are not equal.
func differ[ID comparable](a, b ID) bool {
	var unknown ID
	return a != unknown && b != unknown && a != b
}

// mergeStoredOrigin decides whether a channel whose origin is written otherwise can resume.
func (p *partition) mergeStoredOrigin(text string) (merged string, same bool) {
	stored, ok := parseOrigin(text)
	if !ok {
		return "", false
	}
	if err := p.adoptOrigin(stored); err != nil {
		return "", false // the catalog then refuses the channel with ErrOriginChanged
	}
	return p.origin.String(), true
}

// adoptOrigin refuses another topic, and remembers the ids that the same topic has gained.
func (p *partition) adoptOrigin(now origin) error {
	merged, same := p.origin.merge(now)
	if !same {
		return positionLost("the topic was made again, or is on another cluster: it was %s, and is %s", p.origin, now)
	}
	p.origin = merged
	return nil
}

func (p *partition) checkOrigin(ctx context.Context) error {
	now, err := originOf(ctx, p.member.admin, p.topic.name)
	if err != nil {
		return err
	}
	return p.adoptOrigin(now)
}
