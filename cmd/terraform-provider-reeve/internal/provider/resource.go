package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

const (
	// shortTimeout is the default time-out of every read, and of changes that wait for no machine.
	shortTimeout = 5 * time.Minute
	// maxUpdateTries bounds an update that others keep getting in front of.
	maxUpdateTries = 5
)

// managed is a kind as the framework wants it.
type managed[Model any] struct {
	description
	kind kind[Model]
	site *site
}

func resourceOf[Model any](k kind[Model]) func() resource.Resource {
	return func() resource.Resource { return &managed[Model]{description: k.describe(), kind: k} }
}

func (r *managed[Model]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
}

func (r *managed[Model]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes, blocks := r.attributes.Schema()
	blocks["timeouts"] = timeouts.BlockAll(ctx)
	resp.Schema = schema.Schema{MarkdownDescription: r.doc, Attributes: attributes, Blocks: blocks}
}

func (r *managed[Model]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.site, _ = req.ProviderData.(*site)
}

func (r *managed[Model]) ValidateConfig(
	ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse,
) {
	r.attributes.Validate(req.Config.Raw, path.Empty(), &resp.Diagnostics)
	if rules, has := r.kind.(validator[Model]); has && !resp.Diagnostics.HasError() {
		known := func(names ...string) bool { return attribute.Known(req.Config.Raw, names...) }
		if err := rules.validate(r.decode(ctx, req.Config.Raw, &resp.Diagnostics), known); err != nil {
			resp.Diagnostics.AddError("Invalid "+r.noun, errorText(err))
		}
	}
}

func (r *managed[Model]) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags, plan := &resp.Diagnostics, r.attributes.Plan(req.State.Raw, req.Config.Raw)
	config := r.decode(ctx, req.Config.Raw, diags)
	var prior Model
	if !req.State.Raw.IsNull() {
		prior = r.decode(ctx, req.State.Raw, diags)
		if rules, has := r.kind.(planner[Model]); has {
			rules.adjust(plan, prior, config, diags)
		}
	}
	if rules, has := r.kind.(sitePlanner[Model]); has && r.site != nil {
		r.within(ctx, "plan", tfsdk.State(req.Plan), diags, func(ctx context.Context) error {
			rules.adjustForSite(ctx, r.site, plan, prior, config, diags)
			return nil
		})
	}
	resp.Plan.Raw = plan.Value()
	for _, name := range plan.Replacing() {
		resp.RequiresReplace.Append(path.Root(name))
	}
}

func (r *managed[Model]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	wanted := r.decode(ctx, r.attributes.Wanted(req.Plan.Raw, req.Config.Raw), diags)
	r.within(ctx, "create", tfsdk.State(req.Plan), diags, func(ctx context.Context) error {
		created, err := r.kind.create(ctx, r.site, wanted)
		if created == nil {
			return err
		}
		resp.State.Raw = r.attributes.Applied(req.Plan.Raw, r.encode(ctx, *created, diags))
		// An error would taint it, and the next apply would replace what is merely unfinished.
		if errors.Is(err, context.Canceled) {
			diags.AddWarning("The wait for the "+r.noun+" was interrupted", "It is in the state, and Reeve carries on.")
			return nil
		}
		return err
	})
}

func (r *managed[Model]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	prior := r.decode(ctx, req.State.Raw, diags)
	r.within(ctx, "read", req.State, diags, func(ctx context.Context) error {
		switch current, _, err := r.kind.read(ctx, r.site, prior); {
		case isNotFound(err):
			resp.State.RemoveResource(ctx)
		case err != nil:
			return err
		default:
			resp.State.Raw = r.attributes.Refreshed(req.State.Raw, r.encode(ctx, current, diags))
		}
		return nil
	})
}

func (r *managed[Model]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	r.within(ctx, "update", tfsdk.State(req.Plan), diags, func(ctx context.Context) error {
		updated, err := r.tryUpdate(ctx, req, diags)
		for try := 1; client.CodeOf(err) == wire.CodePreconditionFailed && try < maxUpdateTries; try++ {
			updated, err = r.tryUpdate(ctx, req, diags)
		}
		if err == nil {
			updated, _, err = r.kind.read(ctx, r.site, updated)
		}
		if err == nil {
			resp.State.Raw = r.attributes.Applied(req.Plan.Raw, r.encode(ctx, updated, diags))
		}
		return err
	})
}

// tryUpdate takes its ETag from a fresh read and not from the plan, since an ETag also covers what the plan leaves
// alone, and what Reeve changes by itself, such as a host's desired power.
func (r *managed[Model]) tryUpdate(
	ctx context.Context, req resource.UpdateRequest, diags *diag.Diagnostics,
) (Model, error) {
	prior, planned := req.State.Raw, req.Plan.Raw
	current, etag, err := r.kind.read(ctx, r.site, r.decode(ctx, prior, diags))
	if err != nil {
		return current, err
	}
	now := r.encode(ctx, current, diags)
	pending := r.attributes.Pending(prior, planned, now)
	if overtaken := r.attributes.Overtaken(prior, planned, now); len(pending) > 0 && len(overtaken) > 0 {
		return current, fmt.Errorf("someone has changed its %s since the plan was made; plan again",
			strings.Join(overtaken, ", "))
	}
	return r.kind.update(ctx, r.site, change[Model]{
		current: current, wanted: r.decode(ctx, r.attributes.Wanted(planned, req.Config.Raw), diags),
		etag: etag, pending: pending,
	})
}

func (r *managed[Model]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := r.decode(ctx, req.State.Raw, &resp.Diagnostics)
	r.within(ctx, "delete", req.State, &resp.Diagnostics, func(ctx context.Context) error {
		// The read refuses another tenant's token, to which a delete would answer that the resource has gone.
		err := poll(ctx, func() (bool, error) {
			_, _, err := r.kind.read(ctx, r.site, prior)
			return true, err
		})
		if err == nil {
			err = r.kind.remove(ctx, r.site, prior)
		}
		if isNotFound(err) {
			return nil
		}
		return err
	})
}

func (r *managed[Model]) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	resp.State.Raw = attribute.Blank(resp.State.Schema.Type().TerraformType(ctx).(tftypes.Object))
	r.within(ctx, "import", resp.State, &resp.Diagnostics, func(ctx context.Context) error {
		found, err := r.kind.imported(ctx, r.site, req.ID)
		if err == nil {
			resp.State.Raw = r.attributes.Refreshed(resp.State.Raw, r.encode(ctx, found, &resp.Diagnostics))
		}
		return err
	})
}

// within runs an operation under the time-out that the resource has for it, and reports its error.
func (r *managed[Model]) within(
	ctx context.Context, operation string, state tfsdk.State, diags *diag.Diagnostics, run func(context.Context) error,
) {
	var configured timeouts.Value
	diags.Append(state.GetAttribute(ctx, path.Root("timeouts"), &configured)...)
	timeout, problems := configured.Read(ctx, shortTimeout)
	switch operation {
	case "create":
		timeout, problems = configured.Create(ctx, r.timeout)
	case "update":
		timeout, problems = configured.Update(ctx, r.timeout)
	case "delete":
		timeout, problems = configured.Delete(ctx, r.timeout)
	}
	if diags.Append(problems...); diags.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := errNotConfigured
	if r.site != nil {
		err = r.site.identify(ctx)
	}
	if err == nil {
		err = run(ctx)
	}
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		diags.AddError(fmt.Sprintf("Cannot %s the %s within its time-out of %s", operation, r.noun, timeout), errorText(err))
	default:
		diags.AddError(fmt.Sprintf("Cannot %s the %s", operation, r.noun), errorText(err))
	}
}

func (r *managed[Model]) decode(ctx context.Context, object tftypes.Value, diags *diag.Diagnostics) Model {
	return attribute.Decode[Model](ctx, r.attributes, object, diags)
}

func (r *managed[Model]) encode(ctx context.Context, model Model, diags *diag.Diagnostics) tftypes.Value {
	return attribute.Encode(ctx, r.attributes, model, diags)
}
