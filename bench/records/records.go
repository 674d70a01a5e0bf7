// Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
)

type record struct {
	name string
	tags []int
}

var records = map[int]*record{}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	for i := 0; i < count; i++ {
		records[i] = &record{name: fmt.Sprint("the record with the number ", i), tags: []int{i, i + 1}}
	}
	fmt.Println("ready")
	io.ReadAll(os.Stdin)
}
