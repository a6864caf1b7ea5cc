package demogame_test

import (
	"context"
	"image"
	"image/draw"
	"image/png"
	"io"
	"testing"

	"github.com/mcpres/mcpres/examples/internal/demogame"
	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
)

// fullHD is 1920x1080, made of four moments of the sample game.
func fullHD() *image.RGBA {
	frame, game := image.NewRGBA(image.Rect(0, 0, 1920, 1080)), demogame.New()
	for _, at := range []image.Point{{0, 0}, {960, 0}, {0, 540}, {960, 540}} {
		for range 100 {
			game.Update()
		}
		draw.Draw(frame, frame.Rect.Add(at), game.Draw(), image.Point{}, draw.Src)
	}
	return frame
}

// The target is under 2 ms on the loop.
func BenchmarkScreenshotOnLoop(b *testing.B) {
	frame, loop := fullHD(), gameloop.New(nil)
	mux := gametest.Mux(b, nil, screenshot.Routes(loop))
	loop.Drawn(frame)
	var meter gametest.Meter
	for b.Loop() {
		meter.Measure(b, func(ctx context.Context) error {
			_, err := mux.Read(ctx, gametest.Base+"screenshot/current")
			return err
		}, func() { loop.Drawn(frame) })
	}
	meter.Report(b)
}

// The target is a thumbnail, capture included, 4 times faster than png.Encode.
func BenchmarkEncode(b *testing.B) {
	frame, loop := fullHD(), gameloop.New(nil)
	b.Run("png.Encode", func(b *testing.B) {
		for b.Loop() {
			if err := png.Encode(io.Discard, frame); err != nil {
				b.Fatal(err)
			}
		}
	})
	mux := gametest.Mux(b, nil, screenshot.Routes(loop))
	for _, name := range []string{"thumbnail", "current"} {
		b.Run(name, func(b *testing.B) {
			gametest.Run(b, func() { loop.Drawn(frame) })
			for b.Loop() {
				if _, err := mux.Read(b.Context(), gametest.Base+"screenshot/"+name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
