// A read asks two replicas and takes the first answer from an unbuffered channel. The slower goroutine blocks in
// queryReplica for ever, with its stack and its result. The index of shards is the decoy.
//
// needs: golang-go
// build: cp "$SRC" main.go && GOFLAGS= go build -o "$OUT" main.go
// run: GOTRACEBACK=crash exec "$OUT" "$TRUTH" 2>/dev/null
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"
)

const cause = `queryReplica|hedgedRead|ResultSet|chan(nel)? send`

type ResultSet struct {
	Replica int
	Rows    [][]byte
}

type Shard struct {
	Name  string
	Bloom []uint64
}

var shards = map[int]*Shard{}

func queryReplica(replica, key int, answers chan<- *ResultSet) {
	result := &ResultSet{Replica: replica}
	for i := 0; i < 20+key%20; i++ {
		result.Rows = append(result.Rows, bytes.Repeat([]byte{byte(key), byte(i)}, 350))
	}
	answers <- result
}

func hedgedRead(key int) *ResultSet {
	answers := make(chan *ResultSet)
	for replica := 0; replica < 2; replica++ {
		go queryReplica(replica, key, answers)
	}
	return <-answers
}

func inUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

func main() {
	for i := 0; i < 1500; i++ {
		shards[i] = &Shard{fmt.Sprint("shard-", i), make([]uint64, 512)}
	}
	before := inUse()
	for key := 0; key < 2500; key++ {
		hedgedRead(key)
	}
	time.Sleep(200 * time.Millisecond)
	claim := fmt.Sprintf("cause\t%s\t%d\t25\n", cause, inUse()-before)
	if err := os.WriteFile(os.Args[1], []byte(claim), 0o644); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	time.Sleep(3 * time.Second) // lets a signal finish writing a core
}
