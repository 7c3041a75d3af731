// The deliver function settles conversions, and sends events to webhooks.
package main

import (
	"time"

	"hoplink/internal/analytics/webhook"
	"hoplink/internal/app/awsenv"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		return env.Start(webhook.NewDeliverer(env.Links(), env.Statistics(), env.Settings, time.Now).Run)
	})
}
