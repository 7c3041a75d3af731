// The manage function serves the rest of the API, the dashboard and YOURLS clients.
package main

import (
	"time"

	"hoplink/internal/awsenv"
	"hoplink/internal/manage"
	"hoplink/internal/reputation"
	"hoplink/internal/services"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		checker := reputation.New(env.Settings, env.ReputationKey(), time.Now)
		return env.Start(env.HTTP(manage.New(services.New(env.Links(), env.Statistics(), checker, env.Settings, time.Now))))
	})
}
