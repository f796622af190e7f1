package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"example.com/reeve/api/client"
)

type capacity struct{ site *site }

type capacityModel struct {
	Tenant    types.String `tfsdk:"tenant"`
	Pool      types.String `tfsdk:"pool"`
	Requires  []string     `tfsdk:"requires"`
	Free      *int         `tfsdk:"free"`
	QuotaLeft *int         `tfsdk:"quota_left"`
	Paused    *bool        `tfsdk:"paused"`
	Kinds     []freeHosts  `tfsdk:"kinds"`
}

// freeHosts converts from wire.FreeHosts.
type freeHosts struct {
	Pool      string `tfsdk:"pool"`
	CPUs      *int   `tfsdk:"cpus"`
	Cores     *int   `tfsdk:"cores"`
	CPUModel  string `tfsdk:"cpu_model"`
	Arch      string `tfsdk:"arch"`
	MemoryGiB *int   `tfsdk:"memory_gib"`
	GPUs      *int   `tfsdk:"gpus"`
	GPUModel  string `tfsdk:"gpu_model"`
	Disks     *int   `tfsdk:"disks"`
	DiskGiB   *int   `tfsdk:"disk_gib"`
	NICs      *int   `tfsdk:"nics"`
	Count     int    `tfsdk:"free"`
}

func (*capacity) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_capacity"
}

func (*capacity) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	number, text := schema.Int64Attribute{Computed: true}, schema.StringAttribute{Computed: true}
	resp.Schema = schema.Schema{
		MarkdownDescription: "What could be rented now. It reserves nothing, and falls as the configuration rents hosts.",
		Attributes: map[string]schema.Attribute{
			"tenant": schema.StringAttribute{Optional: true, MarkdownDescription: "Gives an operator that tenant's view."},
			"pool":   schema.StringAttribute{Optional: true, MarkdownDescription: "Only hosts in this pool."},
			"requires": schema.ListAttribute{Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Only hosts whose hardware meets these, such as `gpus>=8`."},
			"free": schema.Int64Attribute{Computed: true, MarkdownDescription: "The free hosts of all kinds."},
			"quota_left": schema.Int64Attribute{Computed: true,
				MarkdownDescription: "How many more hosts the quota allows. Null is no limit."},
			"paused": schema.BoolAttribute{Computed: true, MarkdownDescription: "The site is paused, so nothing is free."},
			"kinds": schema.ListNestedAttribute{Computed: true,
				MarkdownDescription: "One for each pool and kind of host. A fact that is not known is null, or empty.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"pool": text, "free": number, "cpus": number, "cores": number, "cpu_model": text, "arch": text,
					"memory_gib": number, "gpus": number, "gpu_model": text, "disks": number, "disk_gib": number, "nics": number,
				}}},
		},
	}
}

func (c *capacity) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	c.site, _ = req.ProviderData.(*site)
}

func (c *capacity) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model capacityModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	if err := c.fill(ctx, &model); err != nil {
		resp.Diagnostics.AddError("Cannot read the capacity", errorText(err))
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (c *capacity) fill(ctx context.Context, model *capacityModel) error {
	if c.site == nil {
		return errNotConfigured
	}
	found, err := c.site.Capacity(ctx, client.CapacityFilter{
		Tenant: model.Tenant.ValueString(), Pool: model.Pool.ValueString(), Requires: model.Requires,
	})
	model.Free, model.QuotaLeft, model.Paused, model.Kinds = new(0), found.QuotaLeft, &found.Paused, []freeHosts{}
	for _, kind := range found.Items {
		*model.Free += kind.Count
		model.Kinds = append(model.Kinds, freeHosts(kind))
	}
	return err
}
