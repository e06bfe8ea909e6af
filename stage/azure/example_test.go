package azure_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/azure"
)

// A stage works with no DB. This one lists a container with a SAS.
func ExampleOpener() {
	ctx := context.Background()
	const url = "azure://myaccount.blob.core.windows.net/mycontainer/orders/"
	backend, err := azure.Opener{}.Open(ctx, url, stage.Access{Credentials: stage.Credentials{Token: os.Getenv("ORDERS_SAS")}})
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
