package budget_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/internal/budget"
)

// The budgets here have a main part of 700 bytes, and a floor of 100.
const limit = 800

func expect(t *testing.T, b *budget.Budget, want int) {
	t.Helper()
	if now, _ := b.Usage(); now != want {
		t.Errorf("%d bytes are charged, want %d", now, want)
	}
}

func expectWaiting(t *testing.T, b *budget.Budget, want int) {
	t.Helper()
	synctest.Wait()
	if got := b.Waiting(); got != want {
		t.Fatalf("%d requests wait, want %d", got, want)
	}
}

// reserve returns once the request has been granted or waits. The share is nil if the context ended.
func reserve(ctx context.Context, b *budget.Budget, n int) <-chan *budget.Share {
	result := make(chan *budget.Share, 1)
	go func() {
		s, _ := b.Reserve(ctx, n)
		result <- s
	}()
	synctest.Wait()
	return result
}

func TestShareCostsItsReservationOrItsUse(t *testing.T) {
	b := budget.New(limit)
	s := b.TryReserve(t.Context(), 600)
	if b.TryReserve(t.Context(), 101) != nil || !s.TryTake(500) {
		t.Fatal("the reservation is not the share's own")
	}
	expect(t, b, 600)
	if s.TryTake(201) || !s.TryTake(200) {
		t.Fatal("the share does not grow up to the floor")
	}
	s.Take(200)
	s.Give(800)
	expect(t, b, 600)
	s.Close()
	expect(t, b, 100)
	s.Give(100)
	if now, peak := b.Usage(); now != 0 || peak != 900 {
		t.Errorf("the usage is %d with a peak of %d", now, peak)
	}
}

func TestLargeRequestsGoInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		running := b.TryReserve(t.Context(), 400)
		ctx, cancel := context.WithCancel(t.Context())
		first, second := reserve(ctx, b, 600), reserve(t.Context(), b, 200)
		if running.TryTake(401) || running.TryExtend(1) != nil || b.TryReserve(t.Context(), 1) != nil {
			t.Error("a request was overtaken")
		}
		expect(t, b, 400)

		cancel()
		if <-first != nil || <-second == nil {
			t.Error("the second request did not take the place of the first")
		}
		last := reserve(t.Context(), b, 500)
		running.Close()
		<-last
		expect(t, b, 700)
	})
}

func TestSmallRequestsPassALargeOneAndDoNotStarveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		running := b.TryReserve(t.Context(), 400)
		reserve(t.Context(), b, 700)
		<-reserve(t.Context(), b, 80)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reserve(ctx, b, 80)
		expectWaiting(t, b, 2)
		if !b.Account().TryAdmit(10) {
			t.Error("a small load shut out an append")
		}
		running.Close()
		expectWaiting(t, b, 1)
		expect(t, b, 790)
	})
}

func TestOneJobAtATimeOverdraws(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		first, second := b.TryReserve(t.Context(), 200), b.TryReserve(t.Context(), 200)
		sibling := first.TryExtend(10)
		first.Take(2000)
		go second.Take(2000)
		sibling.Take(1000)
		expectWaiting(t, b, 1)
		<-reserve(t.Context(), b, 50)
		expect(t, b, 3250)

		first.Give(2000)
		expectWaiting(t, b, 1)
		sibling.Give(1000)
		expectWaiting(t, b, 0)
		expect(t, b, 2260)
	})
}

func TestAStalledJobKeepsOnlyWhatItUses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		b.TryReserve(t.Context(), 700).Take(100)
		<-reserve(t.Context(), b, 600)
		expect(t, b, 700)
	})
}

func TestAWorkingJobKeepsItsReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		working := b.TryReserve(t.Context(), 700)
		next := reserve(t.Context(), b, 600)
		for range 100 {
			<-time.After(200 * time.Millisecond)
			working.Take(1)
		}
		expectWaiting(t, b, 1)
		working.Close()
		<-next
	})
}

func TestOneJobPassesStalledJobsThatFillTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		b.TryReserve(t.Context(), 700).Take(700)
		first, second := reserve(t.Context(), b, 300), reserve(t.Context(), b, 300)
		share := <-first
		expectWaiting(t, b, 1)
		share.Close()
		<-second
		expect(t, b, 1000)
	})
}

func TestAHungJobLosesTheOverdraftUpToACeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		b.TryReserve(t.Context(), 200).Take(2000)
		second := <-reserve(t.Context(), b, 200)
		second.Take(2000)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if <-reserve(ctx, b, 200) != nil {
			t.Error("hung jobs pile up without limit")
		}
	})
}

func TestAJobsSmallAdmissionsDoNotStarveItsLargeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		account := b.Account()
		account.Take(10)
		admitted := make(chan error)
		go func() { admitted <- account.Admit(t.Context(), 750) }()
		expectWaiting(t, b, 1)
		if account.TryAdmit(10) {
			t.Error("a later request of the same job passed")
		}
		account.Give(10)
		if err := <-admitted; err != nil {
			t.Error(err)
		}
		expect(t, b, 750)
	})
}

func TestRequestsAboveTheLimitAreServed(t *testing.T) {
	b := budget.New(limit)
	s, err := b.Reserve(t.Context(), 5000)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, b, 700)
	s.Close()
	if err := b.Account().Admit(t.Context(), 5000); err != nil {
		t.Fatal(err)
	}
	expect(t, b, 5000)
}

func TestSplitMovesACharge(t *testing.T) {
	b := budget.New(limit)
	whole := b.Account()
	whole.Take(700)
	part := whole.Split(400)
	if !part.TryTake(400) || part.TryTake(1) {
		t.Fatal("the part does not have just its own room")
	}
	expect(t, b, 700)
	part.Give(400)
	part.Close()
	expect(t, b, 300)
	whole.Give(300)
	expect(t, b, 0)
}

func TestRandomJobsAllEndWithinOneOverdraft(t *testing.T) {
	const largestJob = 3000
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			b := budget.New(limit)
			var jobs sync.WaitGroup
			for i := range uint64(30) {
				jobs.Go(func() {
					if err := runRandomJob(t.Context(), b, rand.New(rand.NewPCG(seed, i)), largestJob); err != nil {
						t.Error(err)
					}
				})
			}
			jobs.Wait()
			if now, peak := b.Usage(); now != 0 || peak > limit+largestJob {
				t.Errorf("seed %d: the usage is %d with a peak of %d", seed, now, peak)
			}
		})
	}
}

// runRandomJob takes up to that many bytes in three steps, with pauses that may count as stalls.
func runRandomJob(ctx context.Context, b *budget.Budget, random *rand.Rand, most int) error {
	share, err := b.Reserve(ctx, 1+random.IntN(limit))
	if err != nil {
		return err
	}
	defer share.Close()
	for range 3 {
		<-time.After(time.Duration(random.IntN(1000)) * time.Millisecond)
		n := 1 + random.IntN(most/3)>>random.IntN(8)
		share.Take(n)
		defer share.Give(n)
	}
	return nil
}

func TestJoinedSharesHaveOneTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(limit)
		ctx := b.WithJob(t.Context())
		join := func(ctx context.Context) *budget.Share {
			s, err := b.Join(ctx, 0)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		join(ctx).Take(2000)
		go join(b.WithJob(ctx)).Take(2000)
		expectWaiting(t, b, 0)
		go join(t.Context()).Take(2000)
		expectWaiting(t, b, 1)

		// A pause that has ended does not count.
		b.Pause(ctx)
		b.Resume(ctx)
		<-time.After(time.Minute)
		expectWaiting(t, b, 1)

		b.Pause(ctx)
		expectWaiting(t, b, 1)
		<-time.After(time.Second)
		expectWaiting(t, b, 0)
		expect(t, b, 6000)
	})
}
