// Each job derives a cancellable context from the service's and forgets to cancel it. The parent's set of children
// keeps every one, and with it the Manifest that was attached as a value.
//
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

type Layer struct {
	Digest string
	Size   int64
}

type Manifest struct {
	Layers []Layer
}

type manifestKey struct{}

type Job struct {
	ctx  context.Context
	stop context.CancelFunc
}

type Service struct {
	lifetime context.Context
	readmes  map[int]string
	pulled   int
}

func (s *Service) newJob(n int) Job {
	manifest := &Manifest{Layers: make([]Layer, 4+n%16)}
	for i := range manifest.Layers {
		manifest.Layers[i] = Layer{fmt.Sprintf("sha256:%064x", n*31+i), int64(n)}
	}
	ctx, stop := context.WithCancel(context.WithValue(s.lifetime, manifestKey{}, manifest))
	return Job{ctx, stop}
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func main() {
	lifetime, shutdown := context.WithCancel(context.Background())
	defer shutdown()
	service := &Service{lifetime: lifetime, readmes: map[int]string{}}
	for n := 0; n < 5000; n++ {
		service.readmes[n] = strings.Repeat("How to use this image. ", 80)
	}
	before := inUse()
	for n := 0; n < 30000; n++ {
		service.pulled += len(service.newJob(n).ctx.Value(manifestKey{}).(*Manifest).Layers)
	}
	truth := fmt.Sprintf("cause\tcancelCtx|\\bchildren\\b|\\blifetime\\b|main\\.Manifest\t%d\t30\n", inUse()-before)
	if err := os.WriteFile(os.Args[1], []byte(truth), 0o644); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(service)
}
