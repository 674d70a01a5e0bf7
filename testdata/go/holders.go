// One variable for each way in which Go holds objects. Each retains what the runtime counted for it.
// With -s in $FLAGS the variables have no names, so the truth leaves them out.
//
// build: cp "$SRC" main.go && CGO_ENABLED=0 GOFLAGS= go build -ldflags="$FLAGS" -o "$OUT" main.go
// run: "$OUT" "$TRUTH" "$FLAGS"
package main

import (
	"bufio"
	"container/list"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type Profile struct {
	Name   string
	Avatar []byte
}

type Session struct {
	Token   string
	Created time.Time
	Profile *Profile
	Claims  any
	Ratio   float64
	Count   int32
	Admin   bool
}

type Event struct {
	Topic string
	Body  *[300]byte
}

type Job struct {
	ID      int
	Payload []byte
	Done    chan error
}

type Circle struct{ Points []float64 }

func (c *Circle) String() string { return fmt.Sprint(len(c.Points)) }

type Snapshot struct {
	Rows  [90]*Profile
	Epoch int
}

type Litter struct {
	Next    *Litter
	A, B, C int
	Text    string
	Tags    map[string]int
}

type Store struct {
	sync.Mutex
	byToken map[string]*Session
}

var (
	store     = &Store{byToken: map[string]*Session{}}
	events    []Event
	queue     chan *Job
	shapes    []fmt.Stringer
	callbacks []func() int
	counters  map[int]int
	recent    list.List
	shared    sync.Map
	current   atomic.Pointer[Snapshot]
	litter    *Litter
	truth     strings.Builder
	named     = !strings.Contains(os.Args[2], "-s")
)

func claim(fields ...any) {
	for i, field := range fields {
		fmt.Fprint(&truth, field, map[bool]string{true: "\n", false: "\t"}[i == len(fields)-1])
	}
}

func live() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func measure(variable string, count int, add func(int)) {
	before := live()
	for n := 0; n < count; n++ {
		add(n)
	}
	if named {
		claim("retained", regexp.QuoteMeta(variable), live()-before, 2)
	}
}

func newProfile(n int) *Profile {
	return &Profile{fmt.Sprintf("user %024d", n), make([]byte, 700)}
}

//go:noinline
func awaitReply(replies chan int) int {
	request := &Job{Payload: make([]byte, 16384)}
	sink(request)
	index := <-replies // the line at which they wait
	return int(request.Payload[index])
}

var last atomic.Value

//go:noinline
func sink(job *Job) {
	last.Store(job)
	last.Store((*Job)(nil))
}

func main() {
	truth.Grow(1 << 14)
	measure("main.store", 5000, func(n int) {
		token := fmt.Sprintf("token-%024d", n)
		store.byToken[token] = &Session{token, time.Now(), newProfile(n), []string{"read"}, 0.25, -7, true}
	})
	measure("main.events", 4000, func(n int) { events = append(events, Event{fmt.Sprintf("%040d", n), new([300]byte)}) })
	measure("main.queue", 1000, func(n int) {
		if queue == nil {
			queue = make(chan *Job, 1000)
		}
		queue <- &Job{n, make([]byte, 1000), make(chan error, 1)}
	})
	measure("main.shapes", 1100, func(n int) { shapes = append(shapes, &Circle{make([]float64, 128)}) })
	measure("main.callbacks", 1200, func(n int) {
		captured := make([]byte, 1000)
		callbacks = append(callbacks, func() int { return int(captured[n]) })
	})
	measure("main.counters", 50000, func(n int) {
		if counters == nil {
			counters = map[int]int{}
		}
		counters[n] = n
	})
	measure("main.recent", 1300, func(n int) { recent.PushBack(newProfile(n)) })
	measure("main.shared", 1400, func(n int) { shared.Store(n, newProfile(n)) })
	measure("main.current", 1, func(int) {
		current.Store(&Snapshot{})
		for n := range current.Load().Rows {
			current.Load().Rows[n] = &Profile{"", make([]byte, 16384)}
		}
	})
	claim("count", "go", `main\.Session`, 5000, 0)
	claim("count", "go", `main\.Profile`, 5000+1300+1400+90, 0)
	claim("count", "go", `main\.Circle`, 1100, 0)
	claim("count", "go", `main\.Snapshot`, 1, 0)
	claim("count", "go", `main\.Job`, 1000+200, 0)
	claim("count", "go", `chan error`, 1000, 0)
	claim("count", "go", `\[300\]uint8`, 4000, 0)

	replies := make(chan int)
	for n := 0; n < 200; n++ {
		go awaitReply(replies)
	}
	time.Sleep(50 * time.Millisecond)
	claim("retained", `goroutine in main\.awaitReply \(main\.go:\d+\)`, 200*(16384+2048+512), 12)

	var stats runtime.MemStats
	live()
	runtime.ReadMemStats(&stats)
	claim("count", "go", ".*", int(stats.HeapObjects)+runtime.NumGoroutine()+100, 1)
	claim("live", "go", stats.HeapAlloc+200*2048, 2)
	debug.SetGCPercent(-1)
	for n := 0; n < 100; n++ {
		litter = &Litter{Next: litter, Text: fmt.Sprintf("%030d", n)}
	}
	litter = nil
	os.WriteFile(os.Args[1], []byte(truth.String()), 0o644)
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if lines.Text() == "session" {
			fmt.Printf("%p\n", store.byToken[fmt.Sprintf("token-%024d", 7)])
		} else {
			fmt.Printf("%p\n", events[3].Body)
		}
	}
}
