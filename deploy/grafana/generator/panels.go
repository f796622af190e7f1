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
	bytesPerSecond    unit = "binBps"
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
	// alarm is the colour of a value from alarmFrom on, which is 1 unless set.
	alarm     string
	alarmFrom float64
	// yesOrNo shows 1 and 0 as words.
	yesOrNo bool
}

func (n number) builder(id, width uint32) cog.Builder[dashboard.Panel] { return n.stat(id, width, "") }

func (n number) stat(id, width uint32, legend string) *stat.PanelBuilder {
	steps := []dashboard.Threshold{{Color: "text"}}
	if n.alarm != "" {
		steps = append(steps, dashboard.Threshold{Value: new(cmp.Or(n.alarmFrom, 1)), Color: n.alarm})
	}
	query := prometheus.NewDataqueryBuilder().RefId("A").Expr(n.query).Instant()
	if legend != "" {
		query.LegendFormat(legend)
	}
	builder := stat.NewPanelBuilder().Id(id).Span(width).Height(4).Title(n.title).Description(n.description).
		Datasource(dataSource).Unit(string(cmp.Or(n.unit, count))).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdThresholds)).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		WithTarget(query)
	if n.unit == "" {
		// A counter's growth is an estimate, and seldom whole.
		builder.Decimals(0)
	}
	if n.yesOrNo {
		builder.Mappings([]dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{
			Type: dashboard.MappingTypeValueToText,
			Options: map[string]dashboard.ValueMappingResult{
				"0": {Text: new("No"), Color: new("green")}, "1": {Text: new("Yes"), Color: new(n.alarm)},
			},
		}}})
	}
	return builder
}

// words shows the name of each series that a query gives now, in orange if its value is 1 or more.
type words struct {
	title, description string
	series
}

func (w words) builder(id, width uint32) cog.Builder[dashboard.Panel] {
	return number{title: w.title, description: w.description, query: w.query, alarm: "orange"}.stat(id, width, w.legend).
		TextMode(common.BigValueTextModeName)
}

// graph is values over time.
type graph struct {
	title, description string
	unit               unit
	series             []series
	// stacked is for parts of a whole. They are drawn as bars, because such series come and go.
	stacked bool
	// signed lets the axis go below zero.
	signed bool
}

type series struct{ legend, query string }

func (g graph) builder(id, width uint32) cog.Builder[dashboard.Panel] {
	builder := timeseries.NewPanelBuilder().Id(id).Span(width).Height(8).Title(g.title).Description(g.description).
		Datasource(dataSource).Unit(string(g.unit)).NoValue("None").
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if !g.signed {
		builder.Min(0)
	}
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
