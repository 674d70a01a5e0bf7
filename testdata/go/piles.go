// Piles behind closures, timers, a sync.Map, values in a channel, blocked goroutines, and cycles with finalizers.
//
// build: cp "$SRC" main.go && CGO_ENABLED=0 GOFLAGS= go build -o "$OUT" main.go
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"
)

const bytes = 8 << 20

// Piles of one count would be taken for parts of one cause.
func pile(count int, add func(n int, body []byte)) {
	for n := 0; n < count; n++ {
		add(n, make([]byte, bytes/count))
	}
}

type Job struct {
	ID   int
	Body []byte
}

type Profile struct{ Avatar []byte }

type Scan struct {
	Other  *Scan
	Bitmap []byte
}

var (
	record   func(entry []byte)
	profiles sync.Map
)

//go:noinline
func newRecorder(name *string) func([]byte) {
	var audit [][]byte
	return func(entry []byte) {
		audit = append(audit, entry)
		*name += "."
	}
}

//go:noinline
func schedule(page []byte) {
	time.AfterFunc(time.Hour, func() { os.Stdout.Write(page) })
}

//go:noinline
func abandon(bitmap []byte) {
	scan := &Scan{Bitmap: bitmap}
	scan.Other = &Scan{Other: scan}
	runtime.SetFinalizer(scan, func(*Scan) { panic("a cycle was finalized") })
}

func reply(answers chan<- []byte, body []byte) {
	answers <- body
}

//go:noinline
func wait() {
	time.Sleep(200 * time.Millisecond)
	runtime.GC()
	fmt.Println("ready")
	io.ReadAll(os.Stdin)
}

func main() {
	record = newRecorder(new(string))
	outbox := make(chan Job, 1024)
	pile(64, func(_ int, body []byte) { record(body) })
	pile(128, func(_ int, body []byte) { schedule(body) })
	pile(512, func(n int, body []byte) { profiles.Store(n, &Profile{body}) })
	pile(1024, func(n int, body []byte) { outbox <- Job{n, body} })
	pile(256, func(_ int, body []byte) { go reply(make(chan []byte), body) })
	pile(32, func(_ int, body []byte) { abandon(body) })
	truth := ""
	for _, words := range []string{`main\.record\.audit keeps 64`, `128 func main\.schedule\.func1.* in \.page`,
		`main\.profiles.* keeps 512 main\.Profile`, `<main\.main>\.outbox keeps 1 \[\]main\.Job`,
		`in main\.reply .* keeps 256 goroutine stacks`, `^finalizers keeps 64 main\.Scan`} {
		truth += fmt.Sprintf("cause\t%s\t%d\t25\n", words, bytes)
	}
	os.WriteFile(os.Args[1], []byte(truth), 0o600)
	wait()
	runtime.KeepAlive(outbox)
}
