package stage

import (
	"os"
	"sync"
	"time"
)

// rootCheckInterval is how often the roots of watches are checked, since a change
// to a folder or link above a root gives no notice.
const rootCheckInterval = time.Second

// keepCheckingRoots looks once at each root, however many watches have it. Each root
// gets a goroutine, so that a mount which hangs holds up no other.
func (n *notifier) keepCheckingRoots() {
	ticker := time.NewTicker(rootCheckInterval)
	defer ticker.Stop()
	var underWay sync.Map // by name
	for {
		select {
		case <-ticker.C:
		case <-n.ended:
			return
		}
		for name, members := range n.membersByRoot() {
			if _, isUnderWay := underWay.LoadOrStore(name, true); isUnderWay {
				continue
			}
			n.running.Go(func() {
				defer underWay.Delete(name)
				doubtIfChanged(name, members)
			})
		}
	}
}

func (n *notifier) membersByRoot() map[string][]*inbox {
	n.mu.Lock()
	defer n.mu.Unlock()
	byRoot := map[string][]*inbox{}
	for member := range n.members {
		byRoot[member.rootName] = append(byRoot[member.rootName], member)
	}
	return byRoot
}

// doubtIfChanged leaves it to each watch to look again, and to report what it finds.
func doubtIfChanged(rootName string, members []*inbox) {
	info, err := os.Stat(rootName)
	for _, member := range members {
		if err != nil || !os.SameFile(info, member.root) {
			member.doubtRoot()
		}
	}
}
