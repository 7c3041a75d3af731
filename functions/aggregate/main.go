// The aggregate function counts the clicks in the stream.
package main

import (
	"hoplink/internal/aggregate"
	"hoplink/internal/awsenv"
	"hoplink/internal/kinesisstream"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		return env.Start(kinesisstream.Consume(aggregate.New(env.Statistics(), env.VisitorKey()).Handle))
	})
}
