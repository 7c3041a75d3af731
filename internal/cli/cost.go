package cli

import "github.com/spf13/cobra"

func (c *cli) cost() *cobra.Command { return &cobra.Command{Use: "cost"} }
