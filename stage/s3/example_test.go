package s3_test

import (
	"context"
	"fmt"
	"log"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// A stage works with no DB. This one lists a bucket under an assumed role.
func ExampleOpener() {
	ctx := context.Background()
	const url = "s3://bucket/orders/"
	backend, err := s3.Opener{}.Open(ctx, url, stage.Access{Role: "arn:aws:iam::123456789012:role/loader"})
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
