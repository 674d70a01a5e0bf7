// Goroutines that never rest, each with a list in a local variable, while the collector runs. One more has a dead
// variable that points into a list, as when the collector has freed a variable's object and reused the place.
//
// build: cp "$SRC" main.go && CGO_ENABLED=0 GOFLAGS= go build -o "$OUT" main.go
package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

type Kept struct {
	next *Kept
	data [5]int
}

var scratch [3][]*int

var turns atomic.Int64

//go:noinline
func mention(chan int) {}

//go:noinline
func linger(dead chan int, built *sync.WaitGroup) {
	built.Done()
	mention(dead)
	for {
		turns.Add(1)
	}
}

func spin(id int, built *sync.WaitGroup) {
	var head *Kept
	for n := 0; n < 5000; n++ {
		head = &Kept{next: head}
		if id == 0 && n == 2500 {
			built.Add(1)
			go linger(*(*chan int)(unsafe.Pointer(&head)), built)
		}
	}
	built.Done()
	for {
		for at := head; at != nil; at = at.next {
			at.data[0]++
		}
		scratch[id] = make([]*int, 3000)
	}
}

func main() {
	var built sync.WaitGroup
	built.Add(len(scratch))
	for id := range scratch {
		go spin(id, &built)
	}
	built.Wait()
	os.WriteFile(os.Args[1], nil, 0o644)
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}
