package target

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// launcher is a program that runs the package, image or module which its arguments name.
type launcher struct {
	// verbs may stand between the program and the package. Where there are any, one of them must.
	verbs string
	// packageFlags are followed by a package, and valueFlags by something else. A "*" is any flag but the switches.
	packageFlags, valueFlags, switches string
	// flagsOnly is set where the first operand is no package.
	flagsOnly bool
}

const (
	nodeSwitches = "-y --yes -q --quiet -s --silent --no-install --offline --prefer-offline --prefer-online --bun --"
	uvSwitches   = "-q --quiet -n --no-cache --offline --refresh --isolated --frozen --locked --no-sync --no-project " +
		"--no-dev --active --native-tls -m --module --"
	uvValueFlags = "-p --python --directory --project --env-file --extra --group --index --index-url --default-index " +
		"--extra-index-url --with-requirements --with-editable"
	containerSwitches = "-i -t -d -it -ti -di -id -dit -itd -q -P --rm --init --interactive --tty --detach --quiet " +
		"--privileged --read-only --publish-all --no-healthcheck --oom-kill-disable --sig-proxy --replace"
)

var (
	npx       = launcher{packageFlags: "-p --package", valueFlags: "--registry --prefix", switches: nodeSwitches}
	dlx       = launcher{verbs: "dlx exec x", packageFlags: "-p --package", switches: nodeSwitches}
	container = launcher{verbs: "container run", valueFlags: "*", switches: containerSwitches}
	python    = launcher{packageFlags: "-m", valueFlags: "-W -X", switches: "-u -B -E -I -O -S -s -3", flagsOnly: true}

	launchers = map[string]launcher{
		"npx": npx, "bunx": npx, "pnpx": npx, "npm": dlx, "pnpm": dlx, "yarn": dlx, "bun": dlx,
		"docker": container, "podman": container, "nerdctl": container, "python": python, "py": python,
		"uvx":    {packageFlags: "--from --with", valueFlags: uvValueFlags, switches: uvSwitches},
		"uv":     {verbs: "tool run", packageFlags: "--from --with", valueFlags: uvValueFlags, switches: uvSwitches},
		"pipx":   {verbs: "run", packageFlags: "--spec", valueFlags: "--python", switches: "-q --quiet --no-cache"},
		"poetry": {verbs: "run"},
		"go":     {verbs: "run tool", valueFlags: "-C -tags", switches: "-race -trimpath"},
		"cargo":  {verbs: "run", packageFlags: "-p --package --bin", switches: "-q --quiet --release", flagsOnly: true},
		"dotnet": {verbs: "run", packageFlags: "--project", valueFlags: "-c", switches: "--no-build", flagsOnly: true},
		"java":   {packageFlags: "-jar", valueFlags: "-cp -classpath", switches: "-server", flagsOnly: true},
	}

	programSuffix = lazy.Regexp(`[\d.]*(\.exe|\.cmd)?$`)
	// selfContained is a flag that holds its own value.
	selfContained = lazy.Regexp(`^-(X.|[^=]+=)`)
	// packageForm is a name with its extras, tag and version. A URL or a login does not have it.
	packageForm = lazy.Regexp(`^@?[\w.-]+(:\d+)?(/[\w.-]+)*(\[[\w,-]+\])?` +
		`(:[\w.-]+)?(@sha256:[0-9a-f]+)?$|^@?[\w./-]+(\[[\w,-]+\])?(@[~^]?|[=~<>]=)[\w.+*-]+$`)
)

// PackageWords returns the places of those words of a command that name what a known launcher runs.
// Such a word is no secret and no host, whatever it looks like.
func PackageWords(command []string) (places []int) {
	for start, word := range command {
		l, known := launchers[programSuffix().ReplaceAllString(filepath.Base(word), "")]
		if !known {
			continue
		}
		for _, at := range l.packages(command[start+1:]) {
			if at += start + 1; at < len(command) && packageForm().MatchString(command[at]) {
				places = append(places, at)
			}
		}
	}
	return places
}

// packages gives up at a flag that it does not know, since any word after that may be the flag's value.
func (l launcher) packages(arguments []string) (places []int) {
	running := l.verbs == ""
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		in := func(list string) bool { return slices.Contains(strings.Fields(list), word) }
		switch isFlag := strings.HasPrefix(word, "-"); {
		case in(l.verbs):
			running = true
		case in(l.switches), selfContained().MatchString(word):
		case in(l.packageFlags):
			if i++; l.flagsOnly {
				return []int{i}
			}
			places = append(places, i)
		case in(l.valueFlags), isFlag && l.valueFlags == "*":
			i++
		case isFlag || !running || l.flagsOnly:
			return places
		default:
			return append(places, i)
		}
	}
	return places
}
