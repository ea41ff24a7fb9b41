package heap

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryIsGivenBackOnceAfterABurst(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct{ collections, want []time.Duration }{
		"steady work":       {[]time.Duration{10 * second, 20 * second, 30 * second}, nil},
		"a burst":           {[]time.Duration{second, second * 3 / 2, 4 * second, 60 * second}, []time.Duration{9 * second}},
		"a burst, and more": {[]time.Duration{second, second * 3 / 2, 60 * second, 60*second + second/2}, []time.Duration{second * 13 / 2, second * 131 / 2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			began, collections := time.Now(), make(chan struct{})
			for _, at := range c.collections {
				time.AfterFunc(at, func() { collections <- struct{}{} })
			}
			var tidied []time.Duration
			afterBursts(ctx, func(ctx context.Context) bool {
				select {
				case <-collections:
					return true
				case <-ctx.Done():
					return false
				}
			}, func() { tidied = append(tidied, time.Since(began)) })
			if !slices.Equal(tidied, c.want) {
				t.Errorf("%s: tidied at %v, want %v", name, tidied, c.want)
			}
		})
	}
}
