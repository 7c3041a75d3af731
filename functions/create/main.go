// The create function creates links.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/service"
	"hoplink/internal/web/api"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		return env.Start(env.HTTP(api.Create(service.New(service.Parts{
			Table:         env.LinksForNewCodes(),
			Statistics:    env.Statistics(),
			ReputationKey: env.ReputationKey(),
			Settings:      env.Settings,
			Now:           time.Now,
		}))))
	})
}
