//go:build unix

package examples_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

// start runs a program until it has printed a line. Stop interrupts it, and returns what else it printed.
func start(t *testing.T, program string, args ...string) (line string, stop func() string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	laketest.Check(t, err)
	laketest.Check(t, command.Start())
	output := bufio.NewReader(stdout)
	line, err = output.ReadString('\n')
	laketest.Check(t, err)
	return strings.TrimSuffix(line, "\n"), func() string {
		t.Helper()
		laketest.Check(t, command.Process.Signal(os.Interrupt))
		rest, err := io.ReadAll(output)
		laketest.Check(t, err)
		laketest.Check(t, command.Wait())
		return string(rest)
	}
}

func TestTheKafkaExampleLoadsTheBrokersOrdersAndResumes(t *testing.T) {
	const topic = "shop.orders"
	example, dir := build(t, "examples/kafka"), t.TempDir()
	address, stopBroker := start(t, build(t, "internal/test/outside/broker"), "-port", "0", "-topic", topic)
	load := func(want string) {
		t.Helper()
		line, stop := start(t, example, "-brokers", address, "-topic", topic, "-dir", dir)
		laketest.Equal(t, line+stop(), want)
	}
	load("shop.orders/0 through offset 2: 2 loaded, 1 rejected")

	producer, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic))
	laketest.Check(t, err)
	laketest.Check(t, producer.ProduceSync(t.Context(), kgo.StringRecord(`{"id":4}`)).FirstErr())
	producer.Close()
	load("shop.orders/0 through offset 3: 1 loaded, 0 rejected")
	stopBroker()

	db, err := penstock.Open(t.Context(), dir, nil)
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	orders, err := db.Table(t.Context(), `"`+topic+`"`)
	laketest.Check(t, err)
	scan, err := orders.Scan(t.Context(), "RECORD_CONTENT", "RECORD_METADATA")
	laketest.Check(t, err)
	wantInOrder(t, laketest.Drain(t, scan),
		`{"id":1,"item":"valve"}|{"topic":"shop.orders","partition":0,"offset":0,`,
		`{"id":3,"item":"turbine"}|{"topic":"shop.orders","partition":0,"offset":2,`,
		`{"id":4}|{"topic":"shop.orders","partition":0,"offset":3,`)
}
