//go:build !linux

package gametest

import "time"

func threadTime() time.Duration { return 0 }
