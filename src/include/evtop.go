// Package evtop marks regions of a Go program for `evtop --in region`. Copy this file into a folder
// of your module; it needs no other, and no cgo.
//
//	defer evtop.Begin("parse").End()
//
// Regions belong to their goroutine and nest 8 deep. Unless evtop has set EVTOP_REGIONS, a marker
// is the test of one variable. The evtop manual's page on regions has the rest, and the protocol.
// This needs Go 1.19 and a Unix, and marks only on Linux on x86-64 and arm64.
package evtop

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"unicode/utf8"
	"unsafe"
)

// A Region is open until its End. It is nil if nothing is being marked.
type Region struct {
	tid atomic.Uint32 // 0 once it has ended
}

// Begin begins a region, whose name ends at a NUL or after 63 bytes. evtop measures threads, so
// until End the goroutine keeps its thread to itself, as with runtime.LockOSThread.
func Begin(name string) *Region {
	if mode.Load() == absent {
		return nil
	}
	return begin(name)
}

// End ends the region. Inner regions must end first. It does nothing the second time, or in any
// goroutine but the one that called Begin.
func (region *Region) End() {
	if region != nil {
		region.end()
	}
}

// Do runs work inside a region, which also ends if work panics.
func Do(name string, work func()) {
	defer Begin(name).End()
	work()
}

// Always lets evtop attach at any time, whatever the environment. Each marker is then a prctl()
// that the kernel refuses. EVTOP_REGIONS=0 turns that off.
func Always() {
	if supported && !configured {
		mode.Store(byPrctl)
	}
}

const (
	absent = iota
	byPrctl
	byChannel
)

const (
	supported = runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")

	prctlOption = 0x45565450
	nameMax     = 63
	slotCount   = 1024
	slotTries   = 16

	// Each open region may hold a thread, and the runtime ends a program that has 10,000.
	openMax = 1000
	tooMany = " (not measured: 1000 have not ended)"
)

// The syscall package has these names only on Linux, and this file compiles elsewhere too.
var (
	sysFcntl        = byMachine(72, 25)
	sysPrctl        = byMachine(157, 167)
	sysGettid       = byMachine(186, 178)
	sysFutex        = byMachine(202, 98)
	sysClockGettime = byMachine(228, 113)
	sysPpoll        = byMachine(271, 73)
)

func byMachine(amd64, arm64 uintptr) uintptr {
	if runtime.GOARCH == "amd64" {
		return amd64
	}
	return arm64
}

type file struct {
	fd    int
	inode uint64
}

// A marker waits in a slot for its answer, since any thread may take an ack from the pipe.
type slot struct {
	tid, sentMicros atomic.Uint32
}

var (
	mode, open atomic.Int32

	// Only init writes these.
	configured     bool
	commands, acks file
	slots          *[slotCount]slot
)

func init() {
	text, found := os.LookupEnv("EVTOP_REGIONS")
	if configured = supported && found && !isSetuid(); !configured {
		return
	}
	if text == "1" {
		mode.Store(byPrctl)
	} else if commands, acks, found = parseFiles(text); found {
		slots = mapSlots()
		mode.Store(byChannel)
	}
}

func isSetuid() bool {
	const atSecure = 23
	pairs, err := os.ReadFile("/proc/self/auxv")
	for ; len(pairs) >= 16; pairs = pairs[16:] {
		if binary.LittleEndian.Uint64(pairs) == atSecure {
			return binary.LittleEndian.Uint64(pairs[8:]) != 0
		}
	}
	return os.IsPermission(err) || os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid()
}

func parseFiles(text string) (first, second file, ok bool) {
	_, err := fmt.Sscanf(text, "fd:%d,%d:%d,%d", &first.fd, &second.fd, &first.inode, &second.inode)
	return first, second, err == nil
}

// The program may have closed the descriptor, and opened a file of its own in its place.
func (f file) status() (status syscall.Stat_t, ok bool) {
	ok = syscall.Fstat(f.fd, &status) == nil && uint64(status.Ino) == f.inode
	return status, ok
}

func (f file) isPipe() bool {
	status, ok := f.status()
	return ok && status.Mode&syscall.S_IFMT == syscall.S_IFIFO
}

func mapSlots() *[slotCount]slot {
	const size, getSeals, fixedSize = 8 * slotCount, 1034, 7
	memory, owner, ok := parseFiles(os.Getenv("EVTOP_SLOTS"))
	if !ok || owner.inode != commands.inode {
		return nil
	}
	if status, ok := memory.status(); !ok || status.Size != size {
		return nil
	}
	seals, _, errno := syscall.RawSyscall(sysFcntl, uintptr(memory.fd), getSeals, 0)
	if errno != 0 || seals&fixedSize != fixedSize {
		return nil
	}
	bytes, err := syscall.Mmap(memory.fd, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	return (*[slotCount]slot)(unsafe.Pointer(&bytes[0]))
}

func threadID() uint32 {
	tid, _, _ := syscall.RawSyscall(sysGettid, 0, 0, 0)
	return uint32(tid)
}

func shorten(name string, most int) string {
	if len(name) > most {
		cut := most
		for cut > most-utf8.UTFMax && !utf8.RuneStart(name[cut]) {
			cut--
		}
		name = name[:cut]
	}
	if name, _, _ = strings.Cut(name, "\x00"); name == "" {
		return "unnamed"
	}
	return name
}

func begin(name string) *Region {
	region := new(Region)
	runtime.LockOSThread()
	tid := threadID()
	region.tid.Store(tid)
	if open.Add(1) <= openMax {
		mark(tid, shorten(name, nameMax))
		return region
	}
	// An empty region carries the reason to the report.
	mark(tid, shorten(name, nameMax-len(tooMany))+tooMany)
	region.end()
	return nil
}

func (region *Region) end() {
	// No other goroutine can be on that thread, and this one must not undo another's lock.
	if tid := threadID(); region.tid.CompareAndSwap(tid, 0) {
		mark(tid, "")
		open.Add(-1)
		runtime.UnlockOSThread()
	}
}

// The name is empty for an end.
func mark(tid uint32, name string) {
	const beginEdge, endEdge = 1, 2
	switch now := mode.Load(); {
	case now == byPrctl && name == "":
		syscall.RawSyscall6(sysPrctl, prctlOption, endEdge, 0, 0, 0, 0)
	case now == byPrctl:
		// evtop cannot take a page fault to read the name. A fresh copy is in memory.
		var text [nameMax + 1]byte
		copy(text[:nameMax], name)
		syscall.RawSyscall6(sysPrctl, prctlOption, beginEdge, uintptr(unsafe.Pointer(&text)), 0, 0, 0)
	case now == byChannel && !tell(tid, name):
		mode.Store(absent)
	}
}

// A pipe that nobody reads polls as an error, and writing to it would raise SIGPIPE.
func isHeard() bool {
	if !commands.isPipe() {
		return false
	}
	poll, noWait := [2]int32{int32(commands.fd)}, [2]int64{}
	ready, _, errno := syscall.RawSyscall6(sysPpoll,
		uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return errno != 0 || ready == 0
}

func takeSlot(tid uint32) (*slot, uint32) {
	const monotonic = 1
	for attempt := uint32(0); slots != nil && attempt < slotTries; attempt++ {
		number := (tid + attempt) % slotCount
		if taken := &slots[number]; taken.tid.CompareAndSwap(0, tid) {
			var now [2]int64
			syscall.RawSyscall(sysClockGettime, monotonic, uintptr(unsafe.Pointer(&now)), 0)
			taken.sentMicros.Store(uint32(now[0]*1e6 + now[1]/1e3))
			return taken, number
		}
	}
	return nil, 0
}

func (s *slot) await(tid uint32) bool {
	const futexWait = 0
	patience := [2]int64{1, 0}
	for s.tid.Load() == tid {
		syscall.Syscall6(sysFutex, uintptr(unsafe.Pointer(&s.tid)), futexWait, uintptr(tid),
			uintptr(unsafe.Pointer(&patience)), 0, 0)
		if s.tid.Load() == tid && !isHeard() {
			return false
		}
	}
	return true
}

// Returns false if the channel is gone.
func tell(tid uint32, name string) bool {
	const digits = "0123456789abcdef"
	if !isHeard() || !acks.isPipe() {
		return false
	}
	taken, number := takeSlot(tid)
	verb := "region-begin "
	if name == "" {
		verb = "region-end "
	}
	line := append(make([]byte, 0, 40+2*nameMax), verb...)
	line = strconv.AppendUint(line, uint64(tid), 10)
	if taken != nil {
		line = strconv.AppendUint(append(line, '@'), uint64(number), 10)
	}
	line = append(line, ' ')
	for i := 0; i < len(name); i++ {
		line = append(line, digits[name[i]>>4], digits[name[i]&15])
	}
	line = append(line, '\n')
	if !transfer(func() (int, error) { return syscall.Write(commands.fd, line) }) {
		return false
	}
	if taken != nil {
		return taken.await(tid)
	}
	return transfer(func() (int, error) { return syscall.Read(acks.fd, line[:5]) })
}

func transfer(call func() (int, error)) bool {
	for {
		if done, err := call(); err != syscall.EINTR {
			return done > 0
		}
	}
}
