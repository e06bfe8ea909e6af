package crash

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"
)

// disk follows a real folder, and knows what of it a power loss would leave. It
// promises no more than POSIX does: a file's bytes last once the file is synced,
// and its name once its folder is.
type disk struct {
	t     *testing.T
	root  *node
	nodes map[uint64]*node // by inode
}

// node is a file or a folder. It is held open, so that its inode is not used again.
type node struct {
	file     *os.File
	isFolder bool
	synced   contents
}

type contents struct {
	bytes   []byte
	entries map[string]*node
}

// newDisk takes all that the folder has now for synced.
func newDisk(t *testing.T, dir string) *disk {
	d := &disk{t: t, nodes: map[uint64]*node{}}
	var syncAll func(*node)
	syncAll = func(n *node) {
		n.synced = d.read(n)
		for _, child := range n.synced.entries {
			syncAll(child)
		}
	}
	d.root = d.nodeAt(dir)
	syncAll(d.root)
	return d
}

func (d *disk) close() {
	for _, n := range d.nodes {
		d.check(n.file.Close())
	}
}

func (d *disk) check(err error) {
	if err != nil {
		d.t.Error(err)
	}
}

// nodeAt returns nil for what has just been removed.
func (d *disk) nodeAt(path string) *node {
	file, err := os.Open(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			d.check(err)
		}
		return nil
	}
	var stat syscall.Stat_t
	d.check(syscall.Fstat(int(file.Fd()), &stat))
	if d.nodes[stat.Ino] == nil {
		d.nodes[stat.Ino] = &node{file: file, isFolder: stat.Mode&syscall.S_IFMT == syscall.S_IFDIR}
	} else {
		d.check(file.Close())
	}
	return d.nodes[stat.Ino]
}

func (d *disk) read(n *node) contents {
	if !n.isFolder {
		bytes, err := io.ReadAll(io.NewSectionReader(n.file, 0, math.MaxInt64))
		d.check(err)
		return contents{bytes: bytes}
	}
	dir := fmt.Sprintf("/proc/self/fd/%d/", n.file.Fd())
	listed, err := os.ReadDir(dir)
	d.check(err)
	entries := map[string]*node{}
	for _, entry := range listed {
		if child := d.nodeAt(dir + entry.Name()); child != nil {
			entries[entry.Name()] = child
		}
	}
	return contents{entries: entries}
}

// sync is called as one begins. What it covers lasts once done is called.
func (d *disk) sync(path string) (done func()) {
	n := d.nodeAt(path)
	covered := d.read(n)
	return func() { n.synced = covered }
}

// image returns what was synced. With luck, each name, size and sector that was not has an even chance too.
func (d *disk) image(luck *rand.Rand) fstest.MapFS {
	image := fstest.MapFS{}
	var add func(name string, n *node)
	add = func(name string, n *node) {
		left := n.synced
		if luck != nil {
			left = mix(luck, left, d.read(n))
		}
		if image[name] = (&fstest.MapFile{Data: left.bytes}); n.isFolder {
			image[name].Mode = fs.ModeDir
		}
		for _, child := range slices.Sorted(maps.Keys(left.entries)) {
			add(path.Join(name, child), left.entries[child])
		}
	}
	add(".", d.root)
	return image
}

func mix(luck *rand.Rand, synced, current contents) contents {
	either := func() contents { return [...]contents{synced, current}[luck.IntN(2)] }
	mixed := contents{bytes: make([]byte, len(either().bytes)), entries: map[string]*node{}}
	const sector = 512
	for at := 0; at < len(mixed.bytes); at += sector {
		if from := either().bytes; at < len(from) {
			copy(mixed.bytes[at:], from[at:min(at+sector, len(from))])
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(synced.entries)), maps.Keys(current.entries))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if n := either().entries[name]; n != nil {
			mixed.entries[name] = n
		}
	}
	return mixed
}
