package text

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks the console to interpret colour sequences, which the
// classic one prints as text unless told.
func enableEscapes(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
