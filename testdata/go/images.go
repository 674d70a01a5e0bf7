// Go values that hold memory from malloc, by a pointer and by a number.
//
// build: cp "$SRC" main.go && CGO_ENABLED=1 CC=gcc GOFLAGS= go build -o "$OUT" main.go
package main

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"io"
	"os"
	"unsafe"
)

type Image struct{ pixels unsafe.Pointer }

type Handle struct{ address, size, flags uintptr }

var (
	images  []*Image
	handles []*Handle
)

func main() {
	for n := 0; n < 200; n++ {
		images = append(images, &Image{C.calloc(1, 20000)})
		handles = append(handles, &Handle{address: uintptr(C.calloc(1, 10000))})
	}
	truth := fmt.Sprintf("retained\tmain\\.images\t%d\t2\nretained\tmain\\.handles\t%d\t2\n", 200*20000, 200*10000)
	os.WriteFile(os.Args[1], []byte(truth), 0o644)
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}
