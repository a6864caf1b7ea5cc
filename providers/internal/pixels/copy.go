// Package pixels copies a game's frames, and prepares the copies for encoding.
package pixels

import (
	"image"
	"image/draw"
	"slices"
	"sync/atomic"
)

// A Copier copies frames in two steps, so that the game's goroutine pays for
// the copy alone: allocating and first touching a frame's worth of memory
// takes several times longer than filling it. The zero value is ready.
type Copier struct {
	size atomic.Int64 // bytes in the last frame seen
}

// Expect notes the size of the frames to come.
func (c *Copier) Expect(frame image.Image) {
	size := frame.Bounds().Size()
	c.size.Store(4 * int64(max(size.X, 0)) * int64(max(size.Y, 0)))
}

// Buffer returns memory for Copy. Call it off the game's goroutine.
func (c *Copier) Buffer() []byte {
	buf := make([]byte, c.size.Load())
	const pageSize = 4096
	for i := 0; i < len(buf); i += pageSize {
		buf[i] = 1 // makes the system map the page now
	}
	return buf
}

// Copy returns an image that shares no memory with frame, in buf if it fits.
// The usual formats are kept as they are, since converting can wait.
func (c *Copier) Copy(buf []byte, frame image.Image) image.Image {
	if frame == nil || frame.Bounds().Empty() {
		return &image.RGBA{}
	}
	c.Expect(frame)
	rect := image.Rectangle{Max: frame.Bounds().Size()}
	w, h := rect.Dx(), rect.Dy()
	if len(buf) < 4*w*h {
		buf = make([]byte, 4*w*h)
	}
	rows := func(pix []byte, stride, rowBytes int) []byte {
		for y := range h {
			copy(buf[y*rowBytes:], pix[y*stride:][:rowBytes])
		}
		return buf[:h*rowBytes]
	}

	switch src := frame.(type) {
	case *image.RGBA:
		return &image.RGBA{Pix: rows(src.Pix, src.Stride, 4*w), Stride: 4 * w, Rect: rect}
	case *image.NRGBA:
		return &image.NRGBA{Pix: rows(src.Pix, src.Stride, 4*w), Stride: 4 * w, Rect: rect}
	case *image.Gray:
		return &image.Gray{Pix: rows(src.Pix, src.Stride, w), Stride: w, Rect: rect}
	case *image.Paletted:
		return &image.Paletted{Pix: rows(src.Pix, src.Stride, w), Stride: w, Rect: rect, Palette: slices.Clone(src.Palette)}
	}
	dst := &image.RGBA{Pix: buf[:4*w*h], Stride: 4 * w, Rect: rect}
	if gpu, ok := frame.(interface{ ReadPixels([]byte) }); ok {
		gpu.ReadPixels(dst.Pix) // Ebitengine's images: one transfer, not one call a pixel
	} else {
		draw.Draw(dst, rect, frame, frame.Bounds().Min, draw.Src)
	}
	return dst
}
