package stack

import (
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awskinesis"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/analytics/webhook"
	"hoplink/internal/app/awsenv"
	"hoplink/internal/base/settings"
	"hoplink/internal/journal"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/web/gate"
)

// The actions on the tables that redirect and aggregate need, at home and in a standby alike.
var (
	redirectActions  = []string{"GetItem", "BatchGetItem", "Query"}
	aggregateActions = []string{"GetItem", "BatchGetItem", "PutItem", "Scan"}
)

func (s site) newRedirect(clicks awskinesis.Stream) *function {
	f := s.newFunction("redirect", 512, 10)
	f.publishTo(clicks)
	return f
}

// newHomeFunctions makes all eight functions, each with only the variables and the permissions that it needs.
func newHomeFunctions(s site, store storage, clicks awskinesis.Stream, keys secrets, baseURL string) functions {
	const httpTimeout, scheduledTimeout = 29, 270
	const deliverTimeout = 80 // A run begins its last attempt just before the next run starts.
	all := functions{
		"redirect":  s.newRedirect(clicks),
		"aggregate": s.newAggregator(clicks),
		"gate":      s.newFunction("gate", 512, httpTimeout),
		"create":    s.newFunction("create", 1024, httpTimeout),
		"manage":    s.newFunction("manage", 1024, httpTimeout),
		"deliver":   s.newFunction("deliver", 256, deliverTimeout),
		"sweep":     s.newFunction("sweep", 1024, scheduledTimeout),
		"rescan":    s.newFunction("rescan", 256, scheduledTimeout),
	}
	grantTables(all, store)
	all["gate"].publishTo(clicks)
	if s.IdleDays > 0 { // A link must not seem idle because its clicks wait to be counted.
		all["sweep"].setVariable(awsenv.ClickStream, *clicks.StreamName())
		all["sweep"].allow("kinesis", *clicks.StreamArn(), "ListShards", "GetShardIterator", "GetRecords")
	}
	if s.LinksTable != "" {
		for _, name := range []string{"create", "manage"} {
			all[name].setVariable(awsenv.AdoptedTable, "true")
			all[name].allow("dynamodb", *store.links.TableArn(), "DescribeTimeToLive")
		}
	}

	for _, name := range []string{"redirect", "gate", "create", "manage"} {
		all[name].setVariable(awsenv.OriginSecrets, strings.Join(keys.origin, ","))
		all[name].setVariable(settings.Variable("base-url"), baseURL)
	}
	for _, name := range []string{"redirect", "gate", "aggregate"} {
		all[name].setVariable(awsenv.VisitorKey, keys.visitorKey)
	}

	all["deliver"].setVariable(settings.Variable("base-url"), baseURL)
	if s.SignIn.IsOn() {
		all["manage"].readSecret(awsenv.OIDCSecret, s.OIDCSecret)
	}
	s.schedule("deliver", all["deliver"], 1)
	s.schedule("sweep", all["sweep"], 5)
	if s.ReputationProvider != "" {
		s.schedule("rescan", all["rescan"], 5)
		for _, name := range []string{"create", "manage", "rescan"} {
			all[name].readSecret(awsenv.ReputationSecret, s.ReputationSecret)
		}
	}

	if s.ProvisionedConcurrency > 0 {
		redirect := all["redirect"]
		options := &awslambda.AliasOptions{ProvisionedConcurrentExecutions: number(s.ProvisionedConcurrency)}
		redirect.entry = redirect.AddAlias(new("live"), options)
	}
	return all
}

// grantTables says what each function may do with the two tables.
func grantTables(all functions, store storage) {
	linksARN := *store.links.TableArn()
	links := func(name string, actions []string, indexes ...table.Index) {
		all[name].setVariable(awsenv.LinksTable, *store.links.TableName())
		all[name].allow("dynamodb", linksARN, actions...)
		for _, index := range indexes {
			all[name].allow("dynamodb", linksARN+"/index/"+string(index), "Query")
		}
	}
	statistics := func(name string, actions ...string) {
		all[name].setVariable(awsenv.StatisticsTable, *store.statistics.TableName())
		all[name].allow("dynamodb", *store.statistics.TableArn(), actions...)
	}
	readWrite := func(more ...string) []string {
		return slices.Concat(redirectActions, []string{"PutItem", "UpdateItem"}, more)
	}

	links("redirect", redirectActions)

	links("gate", redirectActions)
	all["gate"].allowWithin(linksARN, gate.Partitions, "PutItem", "UpdateItem")

	links("create", readWrite("ConditionCheckItem"))
	// An admin who takes the code of a blocked tombstone lifts its block.
	all["create"].allowWithin(linksARN, []string{linkstore.BlocksPartition, linkstore.BarPartition}, "DeleteItem")
	statistics("create", "Query")

	links("manage", readWrite("ConditionCheckItem", "DeleteItem"), table.ListingIndex)
	statistics("manage", "GetItem", "BatchGetItem", "Query")

	statistics("aggregate", aggregateActions...)
	statistics("aggregate", "Scan") // It looks once for clicks from before the click log.

	links("sweep", readWrite("ConditionCheckItem", "DeleteItem", "Scan"), table.DueIndex, table.ListingIndex)
	statistics("sweep", "GetItem", "BatchGetItem", "Query", "PutItem", "DeleteItem")

	// It sends data out of the account, so it can read no link or key, and cannot change where it sends.
	all["deliver"].setVariable(awsenv.LinksTable, *store.links.TableName())
	readable := []string{webhook.HooksPartition, webhook.ProgressPartition, journal.NoticesPartition, erasure.Partition}
	all["deliver"].allowWithin(linksARN, readable, "GetItem", "BatchGetItem", "Query")
	all["deliver"].allowWithin(linksARN, []string{journal.NoticesPartition}, "DeleteItem")
	all["deliver"].allowWithin(linksARN, []string{webhook.ProgressPartition}, "PutItem")
	all["deliver"].setVariable(awsenv.StatisticsTable, *store.statistics.TableName())
	all["deliver"].allowWithin(*store.statistics.TableArn(), clicklog.Partitions, "Query")

	links("rescan", []string{"GetItem", "Scan", "PutItem", "DeleteItem"}, table.DueIndex)
}
