// deliver makes a new http.Transport for every webhook. Each keeps its idle connection open for ever, with two
// goroutines and their buffers. The dispatcher's ring of recent receipts is the decoy.
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync"
	"time"
)

const cause = `persistConn|http\.\(?\*?Transport|main\.deliver`

var receipts [40000]string
var pending sync.WaitGroup

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func deliver(url string, payload []byte) {
	transport := &http.Transport{ReadBufferSize: 64 << 10, WriteBufferSize: 64 << 10}
	client := http.Client{Transport: transport, Timeout: 10 * time.Second}
	response, err := client.Post(url, "application/x-ndjson", bytes.NewReader(payload))
	check(err)
	defer response.Body.Close()
	io.Copy(io.Discard, response.Body)
}

func dispatch(events <-chan int, url string) {
	for id := range events {
		line := fmt.Sprintf("{\"event\":%d,\"account\":%d,\"kind\":\"invoice.updated\"}\n", id, id%7001)
		if id >= len(receipts) && id%1000 == 0 {
			deliver(url, bytes.Repeat([]byte(line), 1200))
		}
		receipts[id%len(receipts)] = line
		pending.Done()
	}
}

func submit(events chan<- int, first, last int) (inUse uint64) {
	for id := first; id < last; id++ {
		pending.Add(1)
		events <- id
	}
	pending.Wait()
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

func main() {
	subscriber := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Write(body)
	}))
	events := make(chan int, 64)
	for i := 0; i < 4; i++ {
		go dispatch(events, subscriber.URL)
	}
	before := submit(events, 0, len(receipts))
	size := submit(events, len(receipts), 420000) - before
	check(os.WriteFile(os.Args[1], []byte(fmt.Sprintf("cause\t%s\t%d\t30\n", cause, size)), 0o644))
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	time.Sleep(3 * time.Second) // lets a signal finish writing a core
}
