package reports

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// SameFile reports whether writing to one path would replace what is at the other, or mix with it.
// Neither need exist yet, and "-" is stdout.
func SameFile(a, b string) bool {
	stat := func(path string) (os.FileInfo, error) {
		if path == "-" {
			return os.Stdout.Stat()
		}
		return os.Stat(path)
	}
	first, firstErr := stat(a)
	second, secondErr := stat(b)
	switch {
	case a == os.DevNull || b == os.DevNull:
		return false
	case firstErr == nil || secondErr == nil:
		return firstErr == nil && secondErr == nil && os.SameFile(first, second)
	}
	firstFolder, firstName := filepath.Split(followLinks(a))
	secondFolder, secondName := filepath.Split(followLinks(b))
	first, firstErr = os.Stat(firstFolder + ".")
	second, secondErr = os.Stat(secondFolder + ".")
	ignoresCase := runtime.GOOS == "windows" || runtime.GOOS == "darwin"
	return firstErr == nil && secondErr == nil && os.SameFile(first, second) &&
		(firstName == secondName || ignoresCase && strings.EqualFold(firstName, secondName))
}
