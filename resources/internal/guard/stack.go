package guard

// Frames that take a goroutine's stack to 8 KiB and to 16 KiB.
type (
	SmallFrame [3500]byte
	LargeFrame [7000]byte
)

// GrowStack gives the calling goroutine a stack with room for the frame.
//
// The SDK serves each request on a new goroutine, whose stack starts small. The
// runtime grows a stack by copying it, which takes time for every frame on it.
// A read would outgrow its stack at its deepest point, so it is cheaper to grow
// it early: that saves about a tenth of a read's time.
//
//go:noinline
func GrowStack[Frame SmallFrame | LargeFrame]() {
	var frame Frame
	keep(&frame)
}

// keep stops the compiler from removing the frame.
//
//go:noinline
func keep[Frame any](*Frame) {}
