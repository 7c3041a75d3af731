// The gate function opens links that need a sign-in, a password or a use counted.
package main

import (
	"time"

	"hoplink/internal/awsenv"
	"hoplink/internal/extension"
	"hoplink/internal/gate"
	"hoplink/internal/services"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		handler := gate.New(services.New(env.Links(), nil, nil, env.Settings, time.Now), env.Clicks(), env.VisitorKey())
		function := env.HTTP(handler)
		if err := env.Err(); err != nil {
			return err
		}
		return extension.Start(function, handler)
	})
}
