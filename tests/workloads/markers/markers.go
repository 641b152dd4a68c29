// markers MODE: regions with known counts. markers.py and markers.rs have the same modes.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sort"
	"strings"
	"sync"
	"syscall"
	"time"

	"markers/evtop"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Each unit is a call of getppid and ten page faults.
func work(units int) {
	memory := must(syscall.Mmap(-1, 0, 10*units*os.Getpagesize(), syscall.PROT_WRITE,
		syscall.MAP_SHARED|syscall.MAP_ANON))
	for offset := 0; offset < len(memory); offset += os.Getpagesize() {
		memory[offset] = 1
	}
	for ; units > 0; units-- {
		syscall.Getppid()
	}
}

func together(count int, run func()) {
	var group sync.WaitGroup
	group.Add(count)
	for ; count > 0; count-- {
		go func() {
			defer group.Done()
			run()
		}()
	}
	group.Wait()
}

// Alone, it would wake on any thread, and leave its own to the other workers.
func worker() {
	for i := 0; i < 25; i++ {
		evtop.Do("worker", func() {
			work(1)
			time.Sleep(100 * time.Microsecond)
			work(2)
		})
		work(1)
	}
}

func failing() {
	defer func() { _ = recover() }()
	defer evtop.Begin("failing").End()
	work(2)
	panic("planned")
}

func known() {
	outer := evtop.Begin("outer")
	work(1)
	evtop.Do("inner", func() { work(10) })
	evtop.Do("inner", func() { work(20) })
	outer.End()
	for i := 0; i < 3; i++ {
		failing()
		work(5)
	}
	for _, name := range []string{strings.Repeat("x", 63) + "a", strings.Repeat("x", 9999),
		strings.Repeat("é", 40), "a b\nc", "cut\x00off", "", "\x00"} {
		evtop.Begin(name).End()
	}
	together(4, worker)
}

// What only Go has.
func own() {
	outer := evtop.Begin("outer")
	inner := evtop.Begin("inner")
	together(1, inner.End)
	work(1)
	inner.End()
	inner.End()
	work(2)
	outer.End()
	together(1, func() {
		evtop.Do("exiting", runtime.Goexit)
	})

	// 130 goroutines would have 8 regions each, but only 1,000 may be open.
	var arrived sync.WaitGroup
	var nest func(int)
	nest = func(depth int) {
		if depth == 0 {
			arrived.Done()
			arrived.Wait()
			return
		}
		evtop.Do(fmt.Sprint("crowd", depth), func() { nest(depth - 1) })
	}
	arrived.Add(130)
	together(130, func() { nest(8) })
}

func pair() {
	defer evtop.Begin("pair").End()
}

func always() {
	evtop.Always()
	pair()
}

func hold() {
	evtop.Do("held", func() {
		must(os.Create("ready"))
		must(os.Open("go"))
	})
	pair()
	must(os.Create("through"))
}

func usurp() {
	var commands int
	pair()
	must(fmt.Sscanf(os.Getenv("EVTOP_REGIONS"), "fd:%d", &commands))
	must(0, syscall.Dup3(int(must(os.Create("own-file")).Fd()), commands, 0))
	pair()
}

// Prints the median nanoseconds of a pair.
func repeat() {
	took := make([]float64, 51)
	for burst := range took {
		start := time.Now()
		for i := 0; i < 200; i++ {
			pair()
		}
		took[burst] = float64(time.Since(start)) / 200
	}
	sort.Float64s(took)
	fmt.Println(took[25])
}

func main() {
	map[string]func(){"known": known, "own": own, "pair": pair, "always": always, "hold": hold,
		"usurp": usurp, "repeat": repeat}[os.Args[1]]()
}
