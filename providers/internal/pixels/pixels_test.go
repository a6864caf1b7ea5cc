package pixels

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"testing"
)

// gpuImage is read in one piece, as an Ebitengine image is.
type gpuImage struct{ draw.Image }

func (g gpuImage) ReadPixels(pix []byte) {
	size := g.Bounds().Size()
	dst := &image.RGBA{Pix: pix, Stride: 4 * size.X, Rect: image.Rectangle{Max: size}}
	draw.Draw(dst, dst.Rect, g.Image, g.Bounds().Min, draw.Src)
}

func (gpuImage) At(int, int) color.Color { panic("read pixel by pixel") }

func TestCopy(t *testing.T) {
	outer, inner := image.Rect(-3, -2, 20, 15), image.Rect(1, 2, 12, 9)
	part := func(img image.Image) draw.Image {
		return img.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(inner).(draw.Image)
	}
	for _, src := range []draw.Image{
		part(image.NewRGBA(outer)), part(image.NewNRGBA(outer)), part(image.NewGray(outer)),
		part(image.NewPaletted(outer, palette.WebSafe)), part(image.NewRGBA64(outer)), gpuImage{part(image.NewRGBA(outer))},
	} {
		for _, bufSize := range []int{0, 4 * 11 * 7, 5000} {
			t.Run(fmt.Sprintf("%T/%d", src, bufSize), func(t *testing.T) {
				want := map[image.Point]color.Color{}
				for y := range inner.Dy() {
					for x := range inner.Dx() {
						c := src.ColorModel().Convert(color.RGBA{byte(20 * x), byte(30 * y), 9, 0xff})
						src.Set(inner.Min.X+x, inner.Min.Y+y, c)
						want[image.Pt(x, y)] = color.RGBAModel.Convert(c)
					}
				}
				var c Copier
				got := c.Copy(make([]byte, bufSize), src)
				for p := range want {
					src.Set(inner.Min.X+p.X, inner.Min.Y+p.Y, color.White)
				}
				rgba := RGBA(got)
				for p, c := range want {
					if rgba.At(p.X, p.Y) != c {
						t.Fatalf("pixel %v = %v, want %v", p, rgba.At(p.X, p.Y), c)
					}
				}
				if got.Bounds().Size() != inner.Size() || len(c.Buffer()) != 4*11*7 {
					t.Errorf("bounds = %v, next buffer = %d bytes", got.Bounds(), len(c.Buffer()))
				}
			})
		}
	}
}

func TestShrinkAverages(t *testing.T) {
	src := image.NewRGBA(image.Rect(5, 5, 9, 7))
	src.SetRGBA(5, 5, color.RGBA{200, 100, 40, 255})
	src.SetRGBA(8, 6, color.RGBA{0, 0, 255, 255})
	src.SetRGBA(7, 5, color.RGBA{0, 0, 255, 255})
	got := Flatten(src, image.Pt(2, 1))
	if a, b := got.RGBAAt(0, 0), got.RGBAAt(1, 0); a != (color.RGBA{50, 25, 10, 255}) || b != (color.RGBA{0, 0, 128, 255}) {
		t.Errorf("pixels = %v, %v", a, b)
	}
}
