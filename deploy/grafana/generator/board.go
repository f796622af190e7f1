package main

import (
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// gridWidth is the width of a Grafana dashboard, in its own columns.
const gridWidth = 24

var dataSource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

type board struct {
	name, title, description string
	// perNode adds a variable that narrows the board to some nodes.
	perNode bool
	rows    []row
}

// row is a heading over lines of panels. The panels of a line share its width.
type row struct {
	title string
	lines []line
}

type line []panel

// wide is a panel that takes several parts of its line, where any other takes one.
type wide struct {
	parts uint32
	panel
}

func partsOf(p panel) uint32 {
	if w, is := p.(wide); is {
		return w.parts
	}
	return 1
}

func (l line) parts() (sum uint32) {
	for _, panel := range l {
		sum += partsOf(panel)
	}
	return sum
}

func (b board) render() ([]byte, error) {
	//nolint:staticcheck // The schema that replaces this one cannot be read by Grafana 11 and earlier.
	builder := dashboard.NewDashboardBuilder("Reeve / "+b.title).
		Uid("reeve-"+b.name).Description(b.description).Tags([]string{"reeve"}).
		Time("now-3h", "now").Refresh("30s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Reeve").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"reeve"}).IncludeVars(true).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(labelVariable("job", "Site", "reeve_lease_valid"))
	if b.perNode {
		builder.WithVariable(labelVariable("instance", "Node", `reeve_lease_valid{job="$job"}`).Multi(true).IncludeAll(true).
			AllValue(".+"))
	}
	var id uint32
	for _, row := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(row.title).Id(id))
		for _, line := range row.lines {
			part := gridWidth / line.parts()
			if gridWidth%line.parts() != 0 {
				return nil, fmt.Errorf("a line of %q cannot be split into %d parts", row.title, line.parts())
			}
			for _, panel := range line {
				id++
				builder.WithPanel(panel.builder(id, part*partsOf(panel)))
			}
		}
	}
	built, err := builder.Build()
	if err != nil {
		return nil, fmt.Errorf("build the %s dashboard: %w", b.name, err)
	}
	content, err := json.MarshalIndent(built, "", "  ")
	return append(content, '\n'), err
}

func labelVariable(label, title, series string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(dataSource).
		Query(dashboard.StringOrMap{String: new(fmt.Sprintf("label_values(%s, %s)", series, label))}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

type panel interface {
	builder(id, width uint32) cog.Builder[dashboard.Panel]
}
