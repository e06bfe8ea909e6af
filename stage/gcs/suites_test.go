package gcs_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/cloudtest/google"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
	"github.com/penstock/penstock/stage/stagetest"
)

func TestBackend(t *testing.T) {
	const pageSize = 4
	stagetest.Run(t, stagetest.Harness{PageSize: pageSize, New: func(t *testing.T) stage.Backend {
		s := google.New(t).Storage
		s.Opener = gcs.WithPageSize(pageSize)
		return open(t, s).Backend()
	}})
}

func TestStorage(t *testing.T) {
	cloudtest.RunStorage(t, func(t *testing.T) cloudtest.Storage { return google.New(t).Storage })
}

func TestIngest(t *testing.T) {
	cloudtest.RunIngest(t, func(t *testing.T) cloudtest.Cloud { return google.New(t) })
}
