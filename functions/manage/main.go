// The manage function serves the rest of the API, the dashboard and YOURLS clients.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/app/wiring"
	"hoplink/internal/link/reputation"
	"hoplink/internal/web/manage"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		checker := reputation.New(env.Settings, env.ReputationKey(), time.Now)
		core := wiring.New(env.LinksForNewCodes(), env.Settings, time.Now)
		statistics := env.Statistics()
		services := core.ManageServices(statistics, core.NewShortener(statistics, checker), env.ClientSecret())
		return env.Start(env.HTTP(manage.New(services)))
	})
}
