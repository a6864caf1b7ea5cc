package screenshot

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/png"
	"sync"
	"testing"
	"testing/synctest"
)

func TestConcurrentReadsShareTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captures, drawn := 0, make(chan struct{})
		c := &capturer{last: map[string]*round{}, src: Func(func(ctx context.Context) (image.Image, error) {
			captures++
			<-drawn
			return image.NewRGBA(image.Rect(0, 0, 300, 200)), ctx.Err()
		})}

		// The read that started the capture gives up; the rest must not suffer.
		first, giveUp := context.WithCancel(t.Context())
		go func() {
			if _, err := c.request(first, "", 7); !errors.Is(err, context.Canceled) {
				t.Errorf("error = %v", err)
			}
		}()
		synctest.Wait()
		answers := make([]encoded, 32)
		for i := range answers {
			go func() { answers[i], _ = c.request(t.Context(), "", []int{256, 300, 1000}[i%3]) }()
		}
		synctest.Wait()
		giveUp()
		synctest.Wait()
		close(drawn)
		synctest.Wait()

		encodings := map[*byte]int{}
		for _, p := range answers {
			if p.err != nil {
				t.Fatal(p.err)
			}
			encodings[&p.png[0]] = p.size.X
		}
		if captures != 1 || len(encodings) != 2 {
			t.Errorf("%d captures and the encodings %v, want 1 and one for each of 2 sizes", captures, encodings)
		}
	})
}

func TestCaptureEndsWithItsLastReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captures := 0
		c := &capturer{last: map[string]*round{}, src: Func(func(ctx context.Context) (image.Image, error) {
			captures++
			if captures == 1 {
				<-ctx.Done()
			}
			return image.NewRGBA(image.Rect(0, 0, 1, 1)), ctx.Err()
		})}
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = c.request(ctx, "", 1) }()
		synctest.Wait()
		cancel()
		synctest.Wait()
		if _, err := c.request(t.Context(), "", 1); err != nil {
			t.Errorf("the next read: %v", err)
		}
	})
}

// slowImage holds up the work that follows its capture.
type slowImage struct {
	*image.Gray
	wait func()
}

func (s slowImage) Bounds() image.Rectangle {
	s.wait()
	return s.Gray.Bounds()
}

func TestLateReadGetsANewFrame(t *testing.T) {
	captured, release := make(chan struct{}), make(chan struct{})
	wait := sync.OnceFunc(func() {
		close(captured)
		<-release
	})
	var shade uint8
	c := &capturer{last: map[string]*round{}, src: Func(func(context.Context) (image.Image, error) {
		shade++
		return slowImage{&image.Gray{Pix: []byte{shade}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}, wait}, nil
	})}
	readers := []*reader{{longest: 1, done: make(chan encoded, 1)}, {longest: 1, done: make(chan encoded, 1)}}
	defer c.leave(c.join(t.Context(), "", readers[0]))
	<-captured
	defer c.leave(c.join(t.Context(), "", readers[1]))
	close(release)
	for i, rd := range readers {
		img, err := png.Decode(bytes.NewReader((<-rd.done).png))
		if err != nil {
			t.Fatal(err)
		}
		if got := color.GrayModel.Convert(img.At(0, 0)); got != (color.Gray{Y: uint8(i + 1)}) {
			t.Errorf("read %d got frame %v", i+1, got)
		}
	}
}
