package bench

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/testkit/processtest"
)

func BenchmarkAnEraseInAFileTenTimesTheSize(b *testing.B) {
	program := processtest.Build(b, "cmd/hop")
	eraserOf := func(links int) func() time.Duration {
		server := processtest.Serve(b, program, fill(b, links))
		next := 0
		return timed(func() {
			for range 20 {
				server.Do("DELETE /links/"+codeOf(next)+"?erase=true", "").Want(204)
				next++
			}
		})
	}
	large, small := inTurns(9, eraserOf(200_000), eraserOf(20_000))
	report(b, map[string]float64{"x-small-file": float64(large) / float64(small), "ms": milliseconds(large) / 20})
}

func BenchmarkOneTeamFloodsTheStatistics(b *testing.B) {
	server := processtest.Serve(b, processtest.Build(b, "cmd/hop"), b.TempDir())
	other := server.NewUser(`{"name":"other"}`)
	code := other.Create(`{"url":"example.org"}`).Code
	links := `{"links":[{"url":"example.org","tags":["t"]}`
	for range 99 {
		links += `,{"url":"example.org","tags":["t"]}`
	}
	for range 10 {
		server.Do("POST /api/batch", links+"]}").Want(200)
	}
	var refused atomic.Int64
	ask := func() {
		if other.Do("GET /links/"+code+"/stats", "").Status != http.StatusOK || other.Do("GET /api/stats", "").Status != http.StatusOK {
			refused.Add(1)
		}
	}
	calm := steadily(5, 3*time.Second, []func(){ask})

	aYear := fmt.Sprint("GET /api/stats?tag=t&from=", time.Now().AddDate(-1, 0, 7).Format(time.DateOnly))
	var flood sync.WaitGroup
	flood.Go(func() {
		for range 40 * 8 {
			flood.Go(func() { server.Do(aYear, "") })
			time.Sleep(time.Second / 40)
		}
	})
	flooded := steadily(5, 8*time.Second, []func(){ask})
	flood.Wait()
	report(b, map[string]float64{"refused": float64(refused.Load()), "x-calm": float64(quantile(flooded, 0.5)) / float64(quantile(calm, 0.5))})
	if refused.Load() > 0 {
		b.Errorf("%d of the other team's %d tries were refused", refused.Load(), len(flooded))
	}
}
