// The archive function sums up the teams' click logs, and copies them into Parquet files.
package main

import (
	"time"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/archiver"
	"hoplink/internal/app/awsenv"
	"hoplink/internal/store/s3"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		storage := archive.Storage{Statistics: env.Statistics(), Objects: s3.New(env.Bucket()), Settings: env.Settings, Now: time.Now}
		return env.Start(archiver.New(env.Links(), storage).Run)
	})
}
