package pixels

import (
	"encoding/binary"
	"image"
	"image/draw"
)

// RGBA returns img as an *image.RGBA, converting it only if it is not one.
func RGBA(img image.Image) *image.RGBA {
	if rgba, ok := img.(*image.RGBA); ok {
		return rgba
	}
	dst := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	draw.Draw(dst, dst.Rect, img, img.Bounds().Min, draw.Src)
	return dst
}

// Fit returns size shrunk so that neither side exceeds longest. The short side
// is rounded to the nearest pixel, and is at least 1.
func Fit(size image.Point, longest int) image.Point {
	long := max(size.X, size.Y)
	if long <= longest {
		return size
	}
	scale := func(side int) int {
		return max(1, int((int64(side)*int64(longest)+int64(long)/2)/int64(long)))
	}
	return image.Pt(scale(size.X), scale(size.Y))
}

// Flatten returns src at the given size, no larger than its own, over a black
// background. It does not change src, and may return it.
func Flatten(src *image.RGBA, size image.Point) *image.RGBA {
	if size != src.Rect.Size() {
		return shrink(src, size)
	}
	if src.Opaque() {
		return src
	}
	dst := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(dst, dst.Rect, src, src.Rect.Min, draw.Src)
	for i := 3; i < len(dst.Pix); i += 4 {
		dst.Pix[i] = 0xff // the colours are premultiplied, so this lays them over black
	}
	return dst
}

// shrink is a box filter. Each pixel of src counts towards exactly one pixel
// of the result, so a thin line fades but never falls between samples.
func shrink(src *image.RGBA, size image.Point) *image.RGBA {
	dst := image.NewRGBA(image.Rectangle{Max: size})
	cols, rows := edges(src.Rect.Dx(), size.X), edges(src.Rect.Dy(), size.Y)
	sums := make([][3]uint64, size.X)
	for y := range size.Y {
		clear(sums)
		for sy := rows[y]; sy < rows[y+1]; sy++ {
			row := src.Pix[sy*src.Stride:]
			for x := range sums {
				var r, g, b uint64
				for span := row[4*cols[x] : 4*cols[x+1]]; len(span) >= 4; span = span[4:] {
					p := uint64(binary.LittleEndian.Uint32(span))
					r, g, b = r+p&0xff, g+p>>8&0xff, b+p>>16&0xff
				}
				sum := &sums[x]
				sum[0], sum[1], sum[2] = sum[0]+r, sum[1]+g, sum[2]+b
			}
		}
		for x, sum := range sums {
			n := uint64(cols[x+1]-cols[x]) * uint64(rows[y+1]-rows[y])
			out := dst.Pix[y*dst.Stride+4*x:][:4]
			out[0], out[1], out[2], out[3] = byte((sum[0]+n/2)/n), byte((sum[1]+n/2)/n), byte((sum[2]+n/2)/n), 0xff
		}
	}
	return dst
}

// edges cuts length into parts of nearly equal size.
func edges(length, parts int) []int {
	at := make([]int, parts+1)
	for i := range at {
		at[i] = int(int64(i) * int64(length) / int64(parts))
	}
	return at
}
