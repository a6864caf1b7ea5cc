package demogame

import (
	"image"
	"math"
	"slices"

	"github.com/mcpres/mcpres/providers/ecs"
)

// A colour has red, green and blue from 0 to 255, and opacity from 0 to 1.
type colour struct{ r, g, b, a float64 }

func rgb(hex int) colour {
	return colour{float64(hex >> 16), float64(hex >> 8 & 0xff), float64(hex & 0xff), 1}
}

func (c colour) faded(opacity float64) colour {
	c.a *= opacity
	return c
}

// gradient returns the colour at t, from 0 to 1, along evenly spaced stops.
func gradient(t float64, stops ...int) colour {
	t = min(max(t, 0), 0.9999) * float64(len(stops)-1)
	a, b := rgb(stops[int(t)]), rgb(stops[int(t)+1])
	t -= math.Floor(t)
	return colour{a.r + (b.r-a.r)*t, a.g + (b.g-a.g)*t, a.b + (b.b-a.b)*t, 1}
}

// A canvas paints shapes, given in an object's own coordinates, on an opaque image.
type canvas struct {
	img *image.RGBA
	at  ecs.Transform
}

func (c canvas) box(col colour, x0, y0, x1, y1 float64) {
	c.polygon(col, x0, y0, x1, y0, x1, y1, x0, y1)
}

func (c canvas) oval(col colour, x, y, rx, ry float64) {
	sides := 12 + int(max(rx, ry))
	xy := make([]float64, 0, 2*sides)
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(sides))
		xy = append(xy, x+rx*cos, y+ry*sin)
	}
	c.polygon(col, xy...)
}

// polygon fills the outline x0, y0, x1, y1, ... It smooths the edges by
// measuring how much of each pixel lies inside along several scan lines.
func (c canvas) polygon(col colour, xy ...float64) {
	sin, cos := math.Sincos(c.at.Rotation * math.Pi / 180)
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for i := 0; i < len(xy); i += 2 {
		x, y := xy[i]*c.at.ScaleX, xy[i+1]*c.at.ScaleY
		x, y = c.at.X+x*cos-y*sin, c.at.Y+x*sin+y*cos
		xy[i], xy[i+1] = x, y
		left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
	}
	area := image.Rect(int(left), int(top), int(right)+1, int(bottom)+1).Intersect(c.img.Rect)

	const lines = 4
	steps := make([]float64, area.Dx()+2) // how the cover changes from one pixel to the next
	var crossings []float64
	for y := area.Min.Y; y < area.Max.Y; y++ {
		clear(steps)
		for line := range lines {
			crossings = cross(crossings[:0], xy, float64(y)+(float64(line)+0.5)/lines)
			weight := 1.0 / lines
			for _, x := range crossings {
				whole, part := math.Modf(min(max(x-float64(area.Min.X), 0), float64(area.Dx())))
				steps[int(whole)] += weight * (1 - part)
				steps[int(whole)+1] += weight * part
				weight = -weight
			}
		}
		cover := 0.0
		for x := range area.Dx() {
			cover += steps[x]
			if cover > 0.001 {
				p, a := c.img.Pix[c.img.PixOffset(area.Min.X+x, y):][:4], col.a*cover
				p[0], p[1], p[2], p[3] = mix(p[0], col.r, a), mix(p[1], col.g, a), mix(p[2], col.b, a), 0xff
			}
		}
	}
}

// cross appends where the outline crosses the height y, from left to right.
func cross(at, xy []float64, y float64) []float64 {
	x0, y0 := xy[len(xy)-2], xy[len(xy)-1]
	for i := 0; i < len(xy); i += 2 {
		x1, y1 := xy[i], xy[i+1]
		if (y0 <= y) != (y1 <= y) {
			at = append(at, x0+(y-y0)*(x1-x0)/(y1-y0))
		}
		x0, y0 = x1, y1
	}
	slices.Sort(at)
	return at
}

func mix(under byte, over, opacity float64) byte {
	return byte(float64(under) + (over-float64(under))*opacity + 0.5)
}
