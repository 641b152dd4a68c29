// Runs 20 goroutines, each of which calls every function 5 times and makes a getppid outside after
// each call. It exits 0 only if all of them computed what they should.
//
// With an argument, they make 300 calls each while the kernel keeps moving the heap's pages, and it
// prints the number of moves.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Its frames outgrow the goroutine's stack, which is then moved. It makes one getppid at the bottom.
//
//go:noinline
func grows(depth int) int {
	var room [512]int

	room[depth] = depth
	if depth == 0 {
		syscall.Getppid()
		return 0
	}
	return grows(depth-1) + room[depth]
}

// It makes three getppids, and may be on another thread for each.
//
//go:noinline
func waits() {
	syscall.Getppid()
	time.Sleep(time.Millisecond)
	syscall.Getppid()
	runtime.Gosched()
	syscall.Getppid()
}

//go:noinline
func panics(now bool) {
	syscall.Getppid()
	if now {
		panic("as planned")
	}
}

//go:noinline
func recovers(now bool) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	panics(now)
	return false
}

// It joins the pages around `moves` into huge ones, and splits those again.
func movePages(moves *int64) {
	const hugePage, madvHugepage, madvCold, madvCollapse = 2 << 20, 14, 20, 25
	heap := uintptr(unsafe.Pointer(moves)) &^ (2*hugePage - 1)
	advise := func(start, size, advice uintptr) bool {
		_, _, errno := syscall.Syscall(syscall.SYS_MADVISE, start, size, advice)
		return errno == 0
	}

	for advise(heap, 2*hugePage, madvHugepage) {
		for start := heap; start < heap+2*hugePage; start += hugePage {
			if advise(start, hugePage, madvCollapse) {
				atomic.AddInt64(moves, 1)
			}
			advise(start, 1, madvCold)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func main() {
	var all sync.WaitGroup
	calls := 5

	runtime.GOMAXPROCS(4)
	if len(os.Args) > 1 {
		moves := new(int64)

		calls = 300
		go movePages(moves)
		defer func() { fmt.Println(atomic.LoadInt64(moves)) }()
	}
	for i := 0; i < 20; i++ {
		all.Add(1)
		go func() {
			defer all.Done()
			for call := 0; call < calls; call++ {
				waits()
				syscall.Getppid()
				if grows(10) != 55 || recovers(call == 2) != (call == 2) {
					os.Exit(1)
				}
				syscall.Getppid()
			}
		}()
	}
	all.Wait()
}
