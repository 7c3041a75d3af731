// The gate function opens links that need a sign-in, a password or a use counted.
package main

import (
	"time"

	"hoplink/internal/app/awsenv"
	"hoplink/internal/app/extension"
	"hoplink/internal/service"
	"hoplink/internal/web/gate"
)

func main() {
	awsenv.Main(func(env *awsenv.Env) error {
		services := service.New(service.Parts{Table: env.Links(), Settings: env.Settings, Now: time.Now})
		handler := gate.New(services, env.Clicks(), env.VisitorKey())
		function := env.HTTP(handler)
		if err := env.Err(); err != nil {
			return err
		}
		return extension.Start(function, handler)
	})
}
