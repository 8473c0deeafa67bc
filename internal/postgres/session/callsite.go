package session

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
)

// callSite is the top of a stack.
type callSite [8]uintptr

// record notes who has called the function that calls it.
func (c *callSite) record() {
	const ownFrames = 3
	clear(c[runtime.Callers(ownFrames, c[:]):])
}

// String is the first place outside the files that queue every statement.
func (c *callSite) String() string {
	frames := runtime.CallersFrames(slices.DeleteFunc(slices.Clone(c[:]), func(pc uintptr) bool { return pc == 0 }))
	for {
		frame, more := frames.Next()
		file := filepath.Base(frame.File)
		if !slices.Contains([]string{"queue.go", "tx.go", "gorm.go"}, file) || !more {
			return fmt.Sprintf("%s:%d", file, frame.Line)
		}
	}
}
