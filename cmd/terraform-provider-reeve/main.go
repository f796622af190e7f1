// Command terraform-provider-reeve is Reeve's provider for Terraform and OpenTofu, which start it as a plugin.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	reeve "example.com/reeve/cmd/terraform-provider-reeve/internal/provider"
)

// version is set by scripts/provider-archive.sh.
var version = "unknown"

func main() {
	ctx, served := context.Background(), reeve.New(version)
	err := providerserver.Serve(ctx, func() provider.Provider { return served },
		providerserver.ServeOpts{Address: reeve.Address})
	if err == nil {
		err = served.Finish(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
