package cli

import "github.com/spf13/cobra"

func usageCommand() *cobra.Command { return &cobra.Command{Use: "usage"} }
