// Command kubectl-vcdebug explains why a Volcano job is pending and proves a
// fix. On the PATH it is also the kubectl plugin "vcdebug".
package main

import (
	"os"

	"github.com/vcdebug/vcdebug/cmd/kubectl-vcdebug/cli"
)

func main() { os.Exit(cli.Main()) }
