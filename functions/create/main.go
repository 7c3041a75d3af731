// The create function creates links.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/app/wiring"
	"hoplink/internal/link/reputation"
	"hoplink/internal/web/api"
	"hoplink/internal/web/visitor"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		checker := reputation.New(env.Settings, env.ReputationKey(), time.Now)
		core := wiring.New(env.LinksForNewCodes(), env.Settings, time.Now)
		links := core.NewShortener(env.Statistics(), checker)
		return env.Start(env.HTTP(visitor.MainOnly(core.Sites.Domains, api.Create(core.Auth, links, env.Settings.CORSOrigins))))
	})
}
