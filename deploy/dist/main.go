// Command dist builds a release: an archive for each platform, their checksums
// and a krew manifest. Run it from the module's root, as make dist does.
package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	r := release{toolchain: goToolchain{}, root: os.DirFS("."), progress: os.Stdout}
	version := flag.String("version", "", "the release's `name`, as git describe gives it")
	platforms := flag.String("platforms", allPlatforms, "the `os/arch` pairs to build, with commas between")
	flag.StringVar(&r.dir, "out", "dist", "the `folder` to write")
	flag.StringVar(&r.baseURL, "url", "", "the `address` under which the archives will be served, for the krew manifest")
	flag.Parse()

	r.version = semantic(*version)
	if err := r.write(strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}
