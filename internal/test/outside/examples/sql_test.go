package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest/azurite"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/internal/test/testenv"
)

func TestTheSharedCloudScript(t *testing.T) {
	script, err := os.ReadFile(filepath.Join(testenv.Scripts(t), "cloud.sql"))
	laketest.Check(t, err)
	aws, azure := moto.NewAccount(t), azurite.NewAccount(t)
	pairs := slices.Concat(aws.Placeholders(), azure.Placeholders())
	for name, text := range google.Start(t, aws.Bucket).Placeholders {
		pairs = append(pairs, "{"+name+"}", text)
	}
	var out, errs strings.Builder
	sql := exec.CommandContext(t.Context(), build(t, "cmd/penstock"), "sql", "-json")
	sql.Stdin = strings.NewReader(strings.NewReplacer(pairs...).Replace(string(script)))
	sql.Stdout, sql.Stderr = &out, &errs
	err = sql.Run()
	wantInOrder(t, out.String(),
		`"STORAGE_AWS_EXTERNAL_ID"`, `["STORAGE_AWS_IAM_USER_ARN","String","arn:aws:`, `"last_modified"],"rows":[]}`, `"notification_channel"`, aws.Address,
		`"BLOB_EVENTS","QUEUE - AZURE_STORAGE_QUEUE"`, `STOPPED_NOTIFICATION_INTEGRATION_DROPPED`, `GCS_PIPE successfully created`, `does not allow the location`)
	if all := out.String() + errs.String(); err == nil || strings.Contains(all, "warning:") || strings.Contains(all, "sig=") || strings.Contains(all, aws.Access.Credentials.SecretKey) {
		t.Errorf("want only the last statement to fail, and no secret: got %s%v", all, err)
	}
}
