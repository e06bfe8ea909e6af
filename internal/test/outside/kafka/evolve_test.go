package kafka_test

import (
	"testing"

	"github.com/penstock/penstock/channel/kafka"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

func TestNewFieldsEvolveTheTable(t *testing.T) {
	c, l := setUp(t)
	check(t, l.T.SetOptions(t.Context(), table.Options{Evolve: true}))
	c.produce(values(`{"id":1}`, `{"city":"Oslo"}`, `[1]`)...)
	r := c.consume(l, kafka.Config{}).reach("2")
	c.produce(values(`{"id":2,"CITY":"Rome","paid":true}`)...)
	r.reach("3").stop()
	laketest.Equal(t, l.Rows("id", "city", "paid"), "1|NULL|NULL NULL|Oslo|NULL 2|Rome|true")
	laketest.Equal(t, len(rejects(t, l)), 1)
	changes, err := l.T.Evolutions(t.Context())
	check(t, err)
	laketest.Equal(t, len(changes), 2)
}
