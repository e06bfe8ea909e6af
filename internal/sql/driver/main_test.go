package driver_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }
