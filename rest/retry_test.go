package rest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/rest"
)

func TestARetryGetsTheSameAnswer(t *testing.T) {
	r := newRig(t)
	first, foreign := r.open("c").next(), r.open("other").next()
	answers := make([]string, 16)
	var retries sync.WaitGroup
	for i := range answers {
		retries.Go(func() { answers[i] = r.append("c", first, 1).next() })
	}
	retries.Wait()
	laketest.Equal(t, len(slices.Compact(answers)), 1)
	laketest.Equal(t, r.rows(), "1")
	second := r.append("c", first, 1).next()
	laketest.Equal(t, second, answers[0])

	path := rowsPath(defaultPipe, "c") + "?continuationToken=" + first
	r.do("POST", path+"&offsetToken=1", row(9)).want(400, stale)
	r.do("POST", path+"&offsetToken=9", row(1)).want(400, stale)
	for _, token := range []string{foreign, "junk", second + "0"} {
		got := r.append("c", token, 9).want(400, stale)
		laketest.Equal(t, strings.Contains(got.body+r.log.text.String(), token), false)
	}
	r.append("c", second, 2).want(200)
	r.append("c", first, 1).want(400, stale)
	laketest.Equal(t, r.rows(), "1 2")
}

func TestTokensDieWithTheirOpening(t *testing.T) {
	r := serve(t, laketest.OnDisk(t, "id INT"))
	peer := serve(t, r.Peer(penstock.Options{}))
	first := r.open("c").next()
	second := r.append("c", first, 1).next()
	peer.append("c", second, 9).want(400, stale)

	next := peer.open("c").next()
	r.append("c", first, 1).want(400, stale)
	r.append("c", second, 9).want(400, stale)
	next = peer.append("c", next, 1).next()
	laketest.Check(t, peer.handler.Close())

	r.Reopen(penstock.Options{})
	r = serve(t, r.Lake)
	r.append("c", next, 9).want(400, stale)
	laketest.Equal(t, r.open("c").get("channel_status", "last_committed_offset_token"), "1")
	laketest.Equal(t, r.rows(), "1")
}

// Each writer does as Snowflake says: it repeats a request that had no answer,
// and after a refusal opens the channel again and resumes after its token.
func TestRetriesAndLostRepliesLeaveEachRowOnce(t *testing.T) {
	const writers, rowsEach = 3, 40
	for seed := range uint64(6) {
		l := laketest.New(t, "id INT")
		options := rest.Options{MaxLag: 2 * time.Millisecond, MaxChannels: writers - int(seed%2)}
		servers := []*rig{serve(t, l, options), serve(t, l, options)}
		var all sync.WaitGroup
		for w := range writers {
			all.Go(func() { write(servers, rand.New(rand.NewPCG(seed, uint64(w))), w*1000, rowsEach) })
		}
		all.Wait()
		got := strings.Fields(servers[0].rows())
		for w := range writers {
			var own, want []int
			for _, text := range got {
				if id := must(strconv.Atoi(text)); id/1000 == w {
					own = append(own, id%1000)
				}
			}
			for id := range rowsEach {
				want = append(want, id+1)
			}
			if !slices.Equal(own, want) {
				t.Errorf("seed %d, writer %d: got %v", seed, w, own)
			}
		}
	}
}

func write(servers []*rig, random *rand.Rand, base, rows int) {
	name := fmt.Sprint("c", base)
	var late []func() response // requests that the network may yet deliver
	for {
		r := servers[random.IntN(len(servers))]
		opened := r.open(name)
		if opened.status == 429 {
			continue
		}
		token := opened.next()
		done, _ := strconv.Atoi(opened.get("channel_status", "last_committed_offset_token"))
		if done == rows || r.t.Failed() {
			return
		}
		for done < rows && random.IntN(10) > 0 { // else the writer crashes
			end, body := min(rows, done+1+random.IntN(3)), ""
			for id := done + 1; id <= end; id++ {
				body += row(base + id)
			}
			target := fmt.Sprintf("%s?continuationToken=%s&endOffsetToken=%d", rowsPath(defaultPipe, name), token, end)
			send := func() response { return r.do("POST", target, body) }
			late = append(late, send)
			var lost sync.WaitGroup
			for range random.IntN(3) {
				lost.Go(func() { send() })
			}
			late[random.IntN(len(late))]()
			got := send()
			if lost.Wait(); got.status != 200 {
				got.want(400, stale)
				break
			}
			if token, done = got.next(), end; done == rows || random.IntN(4) == 0 {
				if err := r.Flush(r.t.Context()); err != nil {
					r.t.Error(err)
				}
			}
		}
	}
}
