package provider

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"example.com/reeve/api/client"
)

// Address is the provider's source. No registry has it: it is installed from a folder.
const Address = "example.com/reeve/reeve"

// Provider serves one provider block, for one run of Terraform.
type Provider struct {
	version string
	site    atomic.Pointer[site]
}

// New makes the provider.
func New(version string) *Provider { return &Provider{version: version} }

// Finish is for when Terraform has closed the provider in good order, and so goes on to save its state.
func (p *Provider) Finish(ctx context.Context) error {
	if s := p.site.Load(); s != nil {
		return s.markers.remove(ctx, s.Client)
	}
	return nil
}

func (p *Provider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "reeve", p.version
}

func (*Provider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"server": schema.StringAttribute{Optional: true,
			MarkdownDescription: "The API's URL. The default is `REEVE_SERVER`."},
		"token": schema.StringAttribute{Optional: true, Sensitive: true,
			MarkdownDescription: "An operator's or a tenant's token. The default is `REEVE_TOKEN`."},
		"workspace": schema.StringAttribute{Optional: true,
			MarkdownDescription: "Any text that only this state has. What a killed apply has rented is taken over only " +
				"under the same one. The default is the path of the folder and the name of the selected workspace."},
		"ca_file": schema.StringAttribute{Optional: true,
			MarkdownDescription: "The certificates to trust in place of the system's. The default is `REEVE_CA_FILE`."},
	}}
}

type settings struct {
	Server types.String `tfsdk:"server"`
	Token  types.String `tfsdk:"token"`
	CAFile types.String `tfsdk:"ca_file"`

	Workspace types.String `tfsdk:"workspace"`
}

func (p *Provider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var given settings
	// A setting that comes from a resource which is yet to be created is enough to plan new resources with.
	if resp.Diagnostics.Append(req.Config.Get(ctx, &given)...); resp.Diagnostics.HasError() ||
		!req.Config.Raw.IsFullyKnown() {
		return
	}
	api, err := given.connect()
	workspace := given.Workspace.ValueString()
	if err == nil && workspace == "" {
		workspace, err = currentWorkspace()
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot configure the Reeve provider", err.Error())
		return
	}
	configured := &site{Client: api, workspace: workspace}
	p.site.Store(configured)
	resp.ResourceData, resp.DataSourceData = configured, configured
}

// connect sends nothing.
func (s settings) connect() (*client.Client, error) {
	// An empty variable in the configuration must not turn a tenant's apply into that of whoever runs it.
	orVariable := func(given types.String, variable string) string {
		if given.IsNull() {
			return os.Getenv(variable)
		}
		return given.ValueString()
	}
	options := client.Options{Server: orVariable(s.Server, "REEVE_SERVER"), Token: orVariable(s.Token, "REEVE_TOKEN"),
		CAFile: orVariable(s.CAFile, "REEVE_CA_FILE")}
	switch {
	case options.Server == "":
		return nil, errors.New("there is no server; give its URL as server, or leave that out and set REEVE_SERVER")
	case len(strings.Fields(options.Token)) != 1:
		return nil, errors.New("the token is empty, or more than one word; give it as token, " +
			"or leave that out and set REEVE_TOKEN")
	}
	return client.New(options)
}

func (*Provider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		resourceOf(instances{}), resourceOf(images{}), resourceOf(sshKeys{}),
		resourceOf(hosts{}), resourceOf(tenants{}), resourceOf(baselines{}),
	}
}

func (*Provider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &capacity{} }}
}
