// The create function makes links.
package main

import (
	"time"

	"hoplink/internal/api"
	"hoplink/internal/awsenv"
	"hoplink/internal/reputation"
	"hoplink/internal/services"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		checker := reputation.New(env.Settings, env.ReputationKey(), time.Now)
		return env.Start(env.HTTP(api.Create(services.New(env.Links(), env.Statistics(), checker, env.Settings, time.Now))))
	})
}
