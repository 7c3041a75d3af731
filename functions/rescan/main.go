// The rescan function checks the reputation of links that exist.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/link/reputation"
	"hoplink/internal/upkeep/rescan"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		checker := reputation.New(env.Settings, env.ReputationKey(), time.Now)
		return env.Start(rescan.New(env.Links(), checker, env.Settings, time.Now).Run)
	})
}
