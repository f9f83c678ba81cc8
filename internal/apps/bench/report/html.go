package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/weftgpu/weft/internal/apps/bench"
)

//go:embed report.html
var page string

func (r *Report) writeHTML(w io.Writer) error {
	t, err := template.New("report").Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		*Report
		Grids []*grid
	}{r, r.grids()})
}

// The first colour is for Weft's own choice.
var palette = []color.RGBA{
	{0x2b, 0x59, 0xd9, 0xff}, {0xe0, 0x8a, 0x1e, 0xff}, {0x1f, 0x9e, 0x89, 0xff}, {0xc2, 0x4e, 0x8f, 0xff},
	{0x7a, 0x83, 0x94, 0xff}, {0x8d, 0x63, 0xd2, 0xff}, {0x9a, 0x6b, 0x3f, 0xff},
}

// Plot returns a bar chart of the grid as an image, or "" if nothing was measured.
func (g *grid) Plot() (template.URL, error) {
	const width, height = 900, 280
	p := plot.New()
	p.Y.Label.Text, p.Legend.Top, p.Legend.Left, p.Legend.Padding = g.Unit, true, true, 4
	for _, f := range []*font.Font{&p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &p.Legend.TextStyle.Font} {
		f.Variant, f.Size = "Sans", 10
	}
	lines := plotter.NewGrid()
	lines.Vertical.Color, lines.Horizontal.Color = nil, color.Gray{Y: 0xe4}
	p.Add(lines)

	bar, others := min(vg.Length(0.55*width/float64(len(g.Rows)*len(g.Columns))), 36), 0
	for c, column := range g.Columns {
		var rates plotter.Values
		for _, row := range g.Rows {
			rates = append(rates, row.Cells[c].Rate)
		}
		bars, err := plotter.NewBarChart(rates, bar)
		if err != nil {
			return "", err
		}
		bars.Offset, bars.LineStyle.Width, bars.Color = bar*vg.Length(2*c+1-len(g.Columns))/2, 0, palette[0]
		if !slices.ContainsFunc(g.Rows, func(r row) bool { return r.Cells[c].Kernel == bench.Tuned }) {
			bars.Color, others = palette[1+others%(len(palette)-1)], others+1
		}
		p.Add(bars)
		p.Legend.Add(column, bars)
	}
	if p.Y.Max <= 0 {
		return "", nil
	}
	names := make([]string, len(g.Rows))
	for i, row := range g.Rows {
		names[i] = row.Name
	}
	p.NominalX(names...)
	// The legend gets a margin of its own, left of the first bars.
	p.X.Min, p.X.Max = -0.5-0.22*float64(len(names)), float64(len(names))-0.5

	canvas := vgsvg.New(width, height)
	p.Draw(draw.New(canvas))
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}
