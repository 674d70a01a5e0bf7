// Holds 1,000 objects. $PADS variables of 512 bytes come just before the runtime's record of the module, since the
// linker sorts such data by size. With them a test moves that record to the end of a page that nothing writes to.
//
// build: { cat "$SRC"; for i in $(seq "$PADS"); do echo "var pad$i = [512]byte{1}; func init() { use(&pad$i) }"; done; } >main.go && CGO_ENABLED=0 GOFLAGS= go build -o "$OUT" main.go
package main

import (
	"fmt"
	"io"
	"os"
)

type Kept struct {
	next *Kept
	data [5]int
}

var head *Kept

//go:noinline
func use(*[512]byte) {}

func main() {
	for n := 0; n < 1000; n++ {
		head = &Kept{next: head}
	}
	os.WriteFile(os.Args[1], nil, 0o644)
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}
