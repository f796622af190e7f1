package main

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// unit is one of Grafana's unit ids.
type unit string

const (
	count             unit = "short"
	seconds           unit = "s"
	bytes             unit = "bytes"
	perSecond         unit = "ops"
	perMinute         unit = "opm"
	requestsPerSecond unit = "reqps"
	fraction          unit = "percentunit"
)

// number is one value, as of now.
type number struct {
	title, description string
	unit               unit
	query              string
	// alarm is the colour of a value of one or more.
	alarm string
}

func (n number) builder(id, width uint32) cog.Builder[dashboard.Panel] {
	steps := []dashboard.Threshold{{Color: "text"}}
	if n.alarm != "" {
		steps = append(steps, dashboard.Threshold{Value: new(1.0), Color: n.alarm})
	}
	return stat.NewPanelBuilder().Id(id).Span(width).Height(4).Title(n.title).Description(n.description).
		Datasource(dataSource).Unit(string(cmp.Or(n.unit, count))).Decimals(0).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdThresholds)).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(n.query).Instant())
}

// graph is values over time.
type graph struct {
	title, description string
	unit               unit
	series             []series
	// stacked is for parts of a whole. They are drawn as bars, because such series come and go.
	stacked bool
}

type series struct{ legend, query string }

func (g graph) builder(id, width uint32) cog.Builder[dashboard.Panel] {
	builder := timeseries.NewPanelBuilder().Id(id).Span(width).Height(8).Title(g.title).Description(g.description).
		Datasource(dataSource).Unit(string(g.unit)).Min(0).NoValue("None").
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if g.stacked {
		builder.DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).LineWidth(0).
			Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	for i, series := range g.series {
		builder.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(series.query).
			LegendFormat(series.legend).Range())
	}
	return builder
}
