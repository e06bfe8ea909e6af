package main

import (
	"math/rand/v2"
	"strings"
	"time"
)

// A source draws the values of one workload's rows, the same ones every time.
type source struct {
	*rand.Rand
	vocabulary []string
	order      order // the one whose line items are being written
}

func newSource() *source {
	s := &source{Rand: rand.New(rand.NewPCG(1, 2)), vocabulary: make([]string, 3000)}
	foreign := []rune("éüñßøłж語")
	for i := range s.vocabulary {
		letters := make([]rune, s.between(2, 9))
		for j := range letters {
			letters[j] = 'a' + s.Int32N(26)
		}
		if s.oneIn(100) {
			letters[s.IntN(len(letters))] = foreign[s.IntN(len(foreign))]
		}
		s.vocabulary[i] = string(letters)
	}
	return s
}

// between includes both ends.
func (s *source) between(least, most int) int { return least + s.IntN(most-least+1) }

func (s *source) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *source) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *source) word() string { return s.pick(s.vocabulary...) }

func (s *source) words(least, most int) []string {
	words := make([]string, s.between(least, most))
	for i := range words {
		words[i] = s.word()
	}
	return words
}

func (s *source) text(least, most int) string { return strings.Join(s.words(least, most), " ") }

func (s *source) country() string {
	return s.pick("US", "US", "US", "GB", "DE", "FR", "IN", "IN", "BR", "JP", "CA", "AU", "MX", "ES", "NL", "SE")
}

// price has at most two decimals, and is more often small than large.
func (s *source) price() float64 { return float64(99+int(s.ExpFloat64()*6000)) / 100 }

// moment is some time in 2025.
func (s *source) moment() time.Time {
	return date(2025, time.January, 1).Add(time.Duration(s.Int64N(int64(365 * 24 * time.Hour))))
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
