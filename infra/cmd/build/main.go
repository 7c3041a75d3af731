// Build compiles the functions for Lambda into bin/functions, as a synth does.
package main

import (
	"fmt"
	"os"

	"hoplink/infra/bootstraps"
)

func main() {
	if _, err := bootstraps.Build("arm64"); err != nil {
		fmt.Fprintln(os.Stderr, "hop:", err)
		os.Exit(1)
	}
}
