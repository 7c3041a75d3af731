// Package storetest gives tests empty tables and streams on each back end.
package storetest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	awskinesis "github.com/aws/aws-sdk-go-v2/service/kinesis"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/sivchari/kumo"

	"hoplink/internal/store/directory"
	"hoplink/internal/store/dynamo"
	"hoplink/internal/store/kinesis"
	"hoplink/internal/store/object"
	"hoplink/internal/store/s3"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/emulator"
)

// Backend is two empty tables, an empty stream and no objects.
type Backend struct {
	Links, Statistics table.Table
	Objects           object.Store
	Clicks            stream.Publisher
	// Deliver hands over the records that wait in the stream.
	Deliver func(context.Context, stream.Handler) error
	// Names are those of the resources on an AWS emulator.
	Names Names
}

// Names identify emulated resources.
type Names struct{ Links, Statistics, Clicks, Bucket string }

// Each runs the test on SQLite, kumo and moto, or with -short on SQLite alone.
func Each(t *testing.T, test func(*testing.T, Backend)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	if testing.Short() {
		return
	}
	t.Run("kumo", func(t *testing.T) { test(t, AWS(t, Kumo())) })
	t.Run("moto", func(t *testing.T) { test(t, AWS(t, Require(t, "HOP_MOTO_URL"))) })
}

// Require returns a variable that names something optional. Without it the test is skipped, but fails in CI.
func Require(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") != "" {
		t.Fatalf("%s is not set, and CI skips nothing", variable)
	}
	if value == "" {
		t.Skipf("%s is not set", variable)
	}
	return value
}

// SkipIfShort leaves a test that is slow by its nature to make test.
func SkipIfShort(t testing.TB) {
	if testing.Short() {
		t.Skip("it takes a large input, or a real timeout")
	}
}

// Must stops the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SQLite opens a database in a temporary directory.
func SQLite(t testing.TB) Backend { return SQLiteAt(t, t.TempDir()) }

// SQLiteAt opens the database in dir until the test ends.
func SQLiteAt(t testing.TB, dir string) Backend {
	db, err := sqlite.Open(dir)
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })
	return BackendOf(db, dir)
}

// BackendOf returns the open database of a directory as a backend.
func BackendOf(db *sqlite.Database, dir string) Backend {
	return Backend{Links: db.Links, Statistics: db.Statistics, Objects: directory.In(dir), Clicks: db.Clicks, Deliver: db.Clicks.Deliver}
}

// Kumo returns the endpoint of the in-process emulator, whose state is global.
var Kumo = sync.OnceValue(func() string { return kumo.NewServer().URL })

// AWS makes tables and a stream with fresh names on the emulator at the endpoint.
func AWS(t testing.TB, endpoint string) Backend {
	config, err := emulator.Config(endpoint)
	Must(t, err)
	names := Names{Links: "links-" + table.NewID(), Statistics: "statistics-" + table.NewID(), Clicks: "clicks-" + table.NewID()}
	tables := dynamodb.NewFromConfig(config)
	streams := awskinesis.NewFromConfig(config)
	for _, name := range []string{names.Links, names.Statistics} {
		_, err = tables.CreateTable(t.Context(), tableDefinition(name))
		Must(t, err)
	}
	_, err = streams.CreateStream(t.Context(), &awskinesis.CreateStreamInput{StreamName: &names.Clicks, ShardCount: new(int32(2))})
	Must(t, err)

	names.Bucket = "archive-" + strings.ToLower(table.NewID())
	_, err = s3.NewClient(config).CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: &names.Bucket})
	Must(t, err)

	poller := &emulator.Poller{Client: streams, Stream: names.Clicks, Region: emulator.Region, BatchSize: 10000}
	return Backend{
		Links:      dynamo.New(tables, names.Links),
		Statistics: dynamo.New(tables, names.Statistics),
		Clicks:     kinesis.NewPublisher(config, names.Clicks),
		Objects:    s3.New(config, names.Bucket),
		Names:      names,
		Deliver: func(ctx context.Context, handle stream.Handler) error {
			return poller.Poll(ctx, kinesis.Consume(handle))
		},
	}
}

func tableDefinition(name string) *dynamodb.CreateTableInput {
	input := &dynamodb.CreateTableInput{TableName: &name, BillingMode: types.BillingModePayPerRequest}
	keys := func(partition, sort string) []types.KeySchemaElement {
		input.AttributeDefinitions = append(input.AttributeDefinitions,
			types.AttributeDefinition{AttributeName: &partition, AttributeType: types.ScalarAttributeTypeS},
			types.AttributeDefinition{AttributeName: &sort, AttributeType: types.ScalarAttributeTypeS})
		return []types.KeySchemaElement{
			{AttributeName: &partition, KeyType: types.KeyTypeHash},
			{AttributeName: &sort, KeyType: types.KeyTypeRange},
		}
	}
	input.KeySchema = keys(dynamo.AttrPartition, dynamo.AttrSort)
	input.GlobalSecondaryIndexes = []types.GlobalSecondaryIndex{{
		IndexName:  new(string(table.ListingIndex)),
		KeySchema:  keys(dynamo.AttrListingPartition, dynamo.AttrListingSort),
		Projection: &types.Projection{ProjectionType: types.ProjectionTypeInclude, NonKeyAttributes: []string{dynamo.AttrSearch}},
	}, {
		IndexName:  new(string(table.DueIndex)),
		KeySchema:  keys(dynamo.AttrDuePartition, dynamo.AttrDueSort),
		Projection: &types.Projection{ProjectionType: types.ProjectionTypeKeysOnly},
	}}
	return input
}

// Sprint is fmt.Sprint for the lines of statistics, without the conversions that they do not have.
func Sprint(values ...any) string { return strings.ReplaceAll(fmt.Sprint(values...), " <nil>}", "}") }
