// A log shipper compresses each batch inside a loop that never returns. It closes the gzip writer itself, and also
// defers the close for the error paths. The deferred calls never run, so the goroutine's list of them keeps every
// writer with its compressor's tables. The stream labels and the ring of recent lines are healthy. The expectation
// is model-labelled.
//
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"
)

const cause = `shipBatches|defer|gzip\.Writer|flate\.`

type Stream struct {
	Labels map[string]string
	Offset int64
}

var (
	streams = map[string]*Stream{}
	recent  = make([]string, 50000)
	written int
)

func shipBatches(batches <-chan []string, sent chan<- int) {
	for batch := range batches {
		var body bytes.Buffer
		writer := gzip.NewWriter(&body)
		defer writer.Close()
		for _, line := range batch {
			if _, err := io.WriteString(writer, line); err != nil {
				panic(err)
			}
		}
		if err := writer.Close(); err != nil {
			panic(err)
		}
		sent <- body.Len()
	}
}

func readLines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("level=info request=%08d path=/basket/%d status=200\n", written, written%977)
		recent[written%len(recent)] = lines[i]
		streams[fmt.Sprint("pod-", written%len(streams))].Offset += int64(len(lines[i]))
		written++
	}
	return lines
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

func main() {
	for i := 0; i < 9000; i++ {
		labels := map[string]string{"team": fmt.Sprint("team-", i%40), "node": fmt.Sprint("node-", i%300)}
		streams[fmt.Sprint("pod-", i)] = &Stream{Labels: labels}
	}
	readLines(len(recent))
	batches, sent := make(chan []string), make(chan int)
	go shipBatches(batches, sent)
	before := inUse()
	for i := 0; i < 100; i++ {
		batches <- readLines(1200)
		<-sent
	}
	claim := fmt.Sprintf("cause\t%s\t%d\t30\n", cause, inUse()-before)
	if err := os.WriteFile(os.Args[1], []byte(claim), 0o644); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	time.Sleep(3 * time.Second) // lets a signal finish writing a core
	close(batches)
}
