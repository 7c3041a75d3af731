// The manage function serves the rest of the API, the dashboard and YOURLS clients.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/service"
	"hoplink/internal/store/s3"
	"hoplink/internal/web/manage"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		return env.Start(env.HTTP(manage.New(service.New(service.Parts{
			Table:         env.LinksForNewCodes(),
			Statistics:    env.Statistics(),
			Objects:       s3.New(env.Bucket()),
			ReputationKey: env.ReputationKey(),
			ClientSecret:  env.ClientSecret(),
			VisitorKey:    env.VisitorKey(),
			Settings:      env.Settings,
			Now:           time.Now,
		}))))
	})
}
