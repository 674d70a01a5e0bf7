// A scanning service sets a finalizer on each ScanJob as a safety net. The job's pages point back at the job, and Go
// never collects a cycle that has a finalizer, so finished jobs stay with their bitmaps although no variable reaches
// them. The accounts, the dictionary and the recent receipts are healthy. The expectation is model-labelled.
//
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"time"
)

const cause = `ScanJob|ScannedPage|[Ff]inalizer`

type ScanJob struct {
	id     int
	pages  []*ScannedPage
	billed bool
}

type ScannedPage struct {
	job    *ScanJob
	bitmap []byte
}

type Account struct {
	Name  string
	Pages int
}

var (
	accounts   = map[int]*Account{}
	dictionary = map[string]float32{}
	receipts   = make([]string, 2000)
)

func newJob(id int) *ScanJob {
	job := &ScanJob{id: id}
	runtime.SetFinalizer(job, func(job *ScanJob) {
		if !job.billed {
			fmt.Fprintln(os.Stderr, "job", job.id, "was never billed")
		}
	})
	return job
}

func scan(id int) {
	job, digest := newJob(id), crc32.NewIEEE()
	for n := 0; n < 1+id%6; n++ {
		page := &ScannedPage{job, bytes.Repeat([]byte{0xff, byte(id), byte(n)}, 1200+(id*37+n)%2400)}
		job.pages = append(job.pages, page)
		digest.Write(page.bitmap)
	}
	accounts[id%len(accounts)].Pages += len(job.pages)
	receipts[id%len(receipts)] = fmt.Sprintf("job %d: checksum %08x", id, digest.Sum32())
	job.billed = true
}

func main() {
	for i := 0; i < 30000; i++ {
		accounts[i] = &Account{Name: fmt.Sprint("Branch office ", i)}
	}
	for i := 0; i < 120000; i++ {
		dictionary[fmt.Sprint("word", i)] = 1 / float32(i+1)
	}
	before := inUse()
	for id := 0; id < 2800; id++ {
		scan(id)
	}
	hold(inUse() - before)
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func hold(size uint64) {
	if err := os.WriteFile(os.Args[1], []byte(fmt.Sprintf("cause\t%s\t%d\t30\n", cause, size)), 0o644); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	time.Sleep(3 * time.Second) // lets a signal finish writing a core
}
