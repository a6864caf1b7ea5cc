package guard

// GrowStack gives the calling goroutine a stack of at least 16 KiB.
//
// The SDK serves each request on a new goroutine, whose stack starts small. The
// runtime grows a stack by copying it, which takes time for every frame on it.
// A read would outgrow its stack at its deepest point, so it is cheaper to grow
// it early: that saves about a tenth of a read's time.
//
//go:noinline
func GrowStack() {
	var frame [7000]byte
	keep(&frame)
}

// keep stops the compiler from removing the frame.
//
//go:noinline
func keep(*[7000]byte) {}
