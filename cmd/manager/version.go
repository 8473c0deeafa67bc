package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the Makefile and the Dockerfile, through the linker.
var release string

// version is the release, else what Go recorded: the module's version after go install, the commit in a checkout.
func version() string {
	recorded := ""
	info, ok := debug.ReadBuildInfo()
	if ok {
		recorded = info.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}

func versionLine() string {
	return fmt.Sprintf("postgres-writer-operator %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
