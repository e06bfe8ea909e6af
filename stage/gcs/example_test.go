package gcs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/gcs"
)

// A stage works with no DB. This one lists a bucket with the default credentials.
func ExampleOpener() {
	ctx := context.Background()
	const url = "gcs://bucket/orders/"
	backend, err := gcs.Opener{}.Open(ctx, url, stage.Access{})
	if err != nil {
		log.Fatal(err)
	}
	for file, err := range stage.New("landing", url, backend).List(ctx, "2026/") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(file.Path, file.Size)
	}
}
