package parsed

import "context"

// Make is [Cache.Get] for a value that is made from several files. It returns
// the value that is kept under key while current accepts it, and otherwise what
// build makes. An error is not kept. The Cache must have a Size, and must not
// also be used with Get.
//
// Other callers wait while build runs, and may hold a Mux's bytes in flight. So
// build gets a context that only ends with ctx, and has none of its values. It
// calls [Room] for each parse.
func (c *Cache[T]) Make(ctx context.Context, key string, current func(T) bool, build func(context.Context) (T, error)) (T, error) {
	var none T
	e := c.entry(key)
	if err := e.take(ctx); err != nil {
		return none, err
	}
	defer e.release()
	if e.filled && current(e.value) {
		return e.value, nil
	}
	e.filled, e.value = false, none // the old value can go meanwhile

	bare, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	value, err := build(bare)
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	if err != nil {
		return none, err
	}
	e.filled, e.value = true, value
	kept.resize(&e.place, c.Size(value))
	return value, nil
}
