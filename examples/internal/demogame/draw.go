package demogame

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/mcpres/mcpres/providers/ecs"
)

var (
	cream = rgb(0xfff1dc)
	ink   = rgb(0x1f2547)
	red   = rgb(0xd9483b)
	glow  = rgb(0xffe08a)
)

// Draw paints the game. The next Draw paints over the same image.
func (g *Game) Draw() *image.RGBA {
	if g.frame == nil {
		g.scenery, g.frame = drawScenery(), image.NewRGBA(image.Rect(0, 0, width, height))
	}
	copy(g.frame.Pix, g.scenery.Pix)
	for _, k := range kinds {
		for _, t := range g.things {
			if t.kind == k {
				k.draw(canvas{g.frame, t.at}, t)
			}
		}
	}
	drawWaves(whole(g.frame), float64(g.Stats.Ticks)/tickRate)
	return g.frame
}

func whole(img *image.RGBA) canvas { return canvas{img, ecs.Transform{ScaleX: 1, ScaleY: 1}} }

// ridge fills from a wavy line down to bottom.
func ridge(c canvas, col colour, bottom float64, top func(x float64) float64) {
	xy := []float64{width, bottom, 0, bottom}
	for x := 0.0; x <= width; x += 8 {
		xy = append(xy, x, top(x))
	}
	c.polygon(col, xy...)
}

// band fills rows with a gradient.
func band(img *image.RGBA, top, bottom int, stops ...int) {
	for y := top; y < bottom; y++ {
		col := gradient(float64(y-top)/float64(bottom-top), stops...)
		row := img.Pix[y*img.Stride:][:4*width]
		for n := copy(row, []byte{byte(col.r), byte(col.g), byte(col.b), 0xff}); n < len(row); {
			n += copy(row[n:], row[:n])
		}
	}
}

func drawScenery() *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	c, random := whole(img), rand.New(rand.NewPCG(3, 5))

	band(img, 0, waterline, 0x232a5c, 0x4b4382, 0xa85f8f, 0xf28f7c, 0xffd08a)
	for range 70 {
		x, y := width*random.Float64(), 110*random.Float64()
		c.oval(cream.faded(1-y/115), x, y, 1, 1)
	}
	for _, r := range []float64{110, 84, 62} {
		c.oval(glow.faded(0.12), 205, 222, r, r)
	}
	c.oval(rgb(0xfff3c4), 205, 222, 42, 42)
	for _, at := range [][2]float64{{110, 150}, {330, 185}, {640, 165}} {
		c.oval(rgb(0xffc4a8).faded(0.3), at[0], at[1], 75, 6)
		c.oval(rgb(0xffc4a8).faded(0.3), at[0]+40, at[1]+9, 60, 5)
	}
	ridge(c, rgb(0xb9708c), waterline, func(x float64) float64 { return 250 - 18*math.Sin(x/105+2.7) - 6*math.Sin(x/37) })
	ridge(c, rgb(0x7d5585), waterline, func(x float64) float64 { return 274 - 11*math.Sin(x/80+1) - 4*math.Sin(x/29) })

	band(img, waterline, height, 0x2f8fa3, 0x1c6488, 0x143f68, 0x10284d)
	for _, x := range []float64{120, 215, 300} {
		c.polygon(cream.faded(0.04), x, waterline, x+40, waterline, 1.6*x+90, height, 1.6*x-10, height)
	}
	ridge(c, rgb(0x15375e), height, func(x float64) float64 { return seabed - 28 - 16*math.Sin(x/70) - 7*math.Sin(x/23) })
	c.polygon(rgb(0x173a5e), 772, waterline, 960, waterline, 960, height, 690, height, 722, 440, 716, 395, 752, 345)
	c.polygon(rgb(0x2c2d55), 768, waterline+2, 786, 268, 806, 262, 818, 250, 888, 248, 915, 260, 960, 256, 960, waterline+2)
	ridge(c, rgb(0x0c1d3b), height, func(x float64) float64 { return seabed + 6 - 8*math.Sin(x/90+2) - 3*math.Sin(x/31) })
	for i, x := range []float64{175, 215, 455, 495, 760, 800} {
		for arm := -2.0; arm <= 2; arm++ {
			coral := canvas{img, ecs.Transform{X: x, Y: seabed + 20, Rotation: 26 * arm, ScaleX: 1, ScaleY: 1.1 - 0.4*float64(i%2)}}
			coral.oval(rgb([]int{0xc9607e, 0xd98a5f, 0x8a68b8}[i%3]), 0, -19, 3.5, 19-2*math.Abs(arm))
		}
	}
	return img
}

func drawWaves(c canvas, seconds float64) {
	ridge(c, rgb(0x2f8fa3).faded(0.85), waterline+5, func(x float64) float64 { return waterline - 2 + 1.8*math.Sin(x/17+2*seconds) })
	for i := 0.0; i < 5; i++ { // the sun's reflection
		c.oval(glow.faded(0.55-0.1*i), 205+7*math.Sin(seconds+2*i), waterline+4+6*i, 52-8*i, 1.2)
	}
}

func drawLighthouse(c canvas, t *thing) {
	reach := 260 * math.Cos(t.lamp.Bearing*math.Pi/180)
	for _, part := range []float64{1, 0.7, 0.4} {
		c.polygon(glow.faded(0.13), 0, -103, reach*part, -103-22*part, reach*part, -103+22*part)
	}
	for i, col := range []colour{cream, red, cream, red, cream} {
		y, half := -18*float64(i), 19-1.6*float64(i)
		c.polygon(col, -half, y, half, y, half-1.6, y-18, 1.6-half, y-18)
	}
	c.box(ink, -4, -12, 4, 0)
	c.box(ink, -15, -95, 15, -90)
	c.box(glow, -8, -111, 8, -95)
	c.polygon(red, -13, -111, 13, -111, 0, -125)
}

func drawFerry(c canvas, _ *thing) {
	c.polygon(red, -24, -44, -6, -44, -9, -64, -25, -64)
	c.box(ink, -25, -67, -9, -62)
	c.polygon(cream, -44, -30, 34, -30, 27, -46, -44, -46)
	c.polygon(cream, -64, -14, 56, -14, 48, -31, -64, -31)
	c.polygon(ink, -78, -15, 86, -18, 73, 1, -73, 1)
	c.polygon(red, -75, -6, 78, -6, 73, 1, -73, 1)
	for x := -56.0; x < 44; x += 13 {
		c.box(rgb(0xf5a93b), x, -26, x+7, -19)
		if x > -40 && x < 20 {
			c.box(rgb(0x4b5d94), x-5, -41, x+3, -35)
		}
	}
}

func drawSailboat(c canvas, t *thing) {
	c.box(ink, -1, -76, 1, -6)
	c.polygon(t.colour, -3, -72, -3, -14, -34, -14)
	c.polygon(cream.faded(0.85), 3, -64, 3, -14, 28, -14)
	c.polygon(ink, -34, -9, 36, -9, 26, 2, -28, 2)
}

func drawBarrel(c canvas, _ *thing) {
	c.oval(rgb(0xa3622f), 0, -4, 10, 8)
	c.box(ink, -5, -11, -3, 3)
	c.box(ink, 3, -11, 5, 3)
}

func drawSmoke(c canvas, t *thing) {
	c.oval(cream.faded(0.45*(1-t.life.Age/t.life.Span)), 0, 0, 9, 8)
}

func drawGull(c canvas, t *thing) {
	tip := -3 + 4*math.Sin(6*t.phase)
	c.polygon(cream, -15, tip, -7, -6, 0, -1, 7, -6, 15, tip, 7, -3, 0, 3, -7, -3)
}

func drawKelp(c canvas, t *thing) {
	for i := 0.0; i < 6; i++ {
		c.oval(gradient(i/6, 0x17605c, 0x3fae86), 4*math.Sin(1.5*t.phase+1.3*i), -10-15*i, 5-0.4*i, 12)
	}
}

func drawFish(c canvas, t *thing) {
	flick := 2 * math.Sin(8*t.phase)
	c.polygon(t.colour.faded(0.85), -10, 0, -23, -8+flick, -19, flick, -23, 8+flick)
	c.oval(t.colour, 0, 0, 14, 7.5)
	c.oval(cream.faded(0.6), 0, 0, 2, 7.3)
	c.oval(ink, 8, -1.5, 1.5, 1.5)
}

func drawBubble(c canvas, _ *thing) {
	c.oval(cream.faded(0.25), 0, 0, 4, 4)
	c.oval(cream.faded(0.7), -1.2, -1.2, 1.1, 1.1)
}
