// The sweep function retires links whose time is over. During a deploy it also checks the domains.
package main

import (
	"context"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/intake"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/app/awsenv"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/site"
	"hoplink/internal/store/s3"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/upkeep/sweep"
)

// event is a schedule's, or with a RequestType that of the stack's custom resource.
type event struct {
	cfn.Event
	// IsDeployed is in the input of the schedule, which a deploy updates after every function.
	IsDeployed bool `json:"isDeployed"`
	Domains    struct {
		Main    string
		Further []string
	} `json:"ResourceProperties"`
}

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		links, statistics := env.Links(), env.Statistics()
		storage := archive.Storage{Statistics: statistics, Objects: s3.New(env.Bucket()), Settings: env.Settings, Now: time.Now}
		sweeper := sweep.New(links, stats.New(storage), env.Settings, time.Now)
		if env.Settings.IdleDays > 0 {
			sweeper.FirstArrival = env.Backlog(func(ctx context.Context, shard string) (stream.Sequence, error) {
				return intake.ReadThrough(ctx, statistics, shard)
			}).FirstArrival
		}
		return env.Start(func(ctx context.Context, in event) error {
			if in.RequestType == "" {
				sweeper.OldWriters = sweep.OldWritersRunning
				if in.IsDeployed {
					sweeper.OldWriters = sweep.OldWritersReplaced
				}
				return sweeper.Run(ctx)
			}
			return answerDeploy(ctx, links, in)
		})
	})
}

// answerDeploy tells CloudFormation whether to go on.
func answerDeploy(ctx context.Context, links table.Table, in event) error {
	_, err := cfn.LambdaWrap(func(ctx context.Context, _ cfn.Event) (string, map[string]any, error) {
		return "domains", nil, checkDomains(ctx, links, settings.Settings{BaseURL: "https://" + in.Domains.Main, Domains: in.Domains.Further})
	})(ctx, in.Event)
	return err
}

func checkDomains(ctx context.Context, links table.Table, wanted settings.Settings) error {
	const scanTime = 4 * time.Minute // The function must still have time to answer.
	scanning, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	history, err := site.Review(scanning, links, link.DomainsOf(wanted))
	if err != nil {
		return err
	}
	return history.Save(ctx, links)
}
