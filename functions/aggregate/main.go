// The aggregate function counts the clicks in the stream.
package main

import (
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/app/awsenv"
	"hoplink/internal/store/kinesis"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		aggregator := aggregate.New(aggregate.Options{
			Statistics: env.Statistics(),
			VisitorKey: env.VisitorKey(),
			Settings:   env.Settings,
			Now:        time.Now,
		})
		return env.Start(kinesis.Consume(aggregator.Handle))
	})
}
