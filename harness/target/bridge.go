package target

import (
	"cmp"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	hostForm  = `(\[[0-9a-f:.]+\]|[a-z0-9][\w.-]*)`
	databases = `postgres|mysql|mariadb|mssql|sqlserver|oracle|mongodb|redis|clickhouse|neo4j|bolt|amqp|nats`
)

var (
	urlHost = lazy.Regexp(`(?i)([a-z][a-z0-9+.-]*):(?://|\\/\\/)([^/\s"']*@)?(\[[0-9a-f:.]+\]|[\w.-]+)(:[\d{])?`)
	// In the URL of a database, a password may hold a slash.
	databaseLogin  = lazy.Regexp(`(?i)\b((?:` + databases + `)[\w+]*://)[\w-]+:[^\s"'=,;@]*@`)
	databaseScheme = lazy.Regexp(`^(` + databases + `)`)
	// dsnHost finds the host in MySQL's tcp(HOST:PORT), and in a connection string's Server=HOST.
	dsnHost = lazy.Regexp(`(?i)\btcp[46]?\(` + hostForm +
		`|(?:^|[;="'])\s*(?:server|data source)\s*=\s*(?:tcp:)?` + hostForm + `[^;]*;` +
		`|;\s*(?:server|data source)\s*=\s*(?:tcp:)?` + hostForm)
	// bareAddress also takes socat's TCP:HOST:PORT, and a login before the host.
	bareAddress = lazy.Regexp(`(?i)^(?:(tcp|tcp4|tcp6|udp|ssl|openssl)(?:-connect)?:)?(?:\S+@)?` + hostForm +
		`(?::(\d+))?(/.*)?$`)
	// A capital after the last dot is the mark of a class or a project.
	domainName = lazy.Regexp(`\.(com|net|org|io|dev|ai|cloud|internal|local|lan|example|invalid|COM|NET|ORG)$` +
		`|\..+\.(app|[a-z]{2})$`)
	dottedName = lazy.Regexp(`(?i)\.[a-z]{2,}$`)
	fileName   = lazy.Regexp(`(?i)\.(py|[cm]?[jt]sx?|rb|sh|go|rs|md|db|cs|kt|so|gz|xz|php|jar|dll|exe|json|` +
		`ya?ml|toml|txt|log|sock|sqlite|wasm)$`)
	hostOption    = lazy.Regexp(`(?i)(^|[-_])host(name)?$`)
	addressOption = lazy.Regexp(`-(server|upstream|ur[li]|connect|endpoint|remote|target|backend|proxy|` +
		`addr(ess)?)$|(^|_)(SERVER|UPSTREAM|UR[LI]|ENDPOINT|REMOTE|BACKEND|ADDR(ESS)?)$`)
	shellBoundary = lazy.Regexp(`[\s"']+`)
	wordBoundary  = lazy.Regexp(`[\s,;=]+`)

	networkSchemes = strings.Fields("http https ws wss sse sses grpc grpcs tcp ssh")
	// connectors take a host as their first operand, whatever it looks like.
	connectors = strings.Fields("ssh autossh plink nc ncat netcat telnet")
	// sshValueFlag is followed by a value, and not by the host.
	sshValueFlag = lazy.Regexp(`^-[BbcDEeFIiJLlmOoPpQRSWw]$`)
)

// RemoteHosts returns the hosts other than this machine that load on the target may reach: that of its URL, and those
// that its command or its own environment entries name. Such a command may be only a bridge to them.
func (s Spec) RemoteHosts() []string {
	hosts := []string{s.Host()}
	for _, text := range slices.Concat(s.Command, s.Env) {
		hosts = append(hosts, urlHosts(text)...)
		for _, match := range dsnHost().FindAllStringSubmatch(text, -1) {
			if host := cmp.Or(match[1:]...); !fileName().MatchString(host) {
				hosts = append(hosts, host)
			}
		}
	}
	for _, text := range append([]string{strings.Join(s.Command, " ")}, s.Env...) {
		hosts = append(hosts, s.bareHosts(wordsBesidePackages(text))...)
	}
	for i, host := range hosts {
		hosts[i] = strings.ToLower(strings.Trim(host, "[]"))
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(hosts, isLoopback))))
}

func urlHosts(text string) (hosts []string) {
	for _, match := range urlHost().FindAllStringSubmatch(databaseLogin().ReplaceAllString(text, "${1}@"), -1) {
		scheme, user, host, port := strings.ToLower(match[1]), match[2], match[3], match[4]
		elsewhere := strings.ContainsAny(host, ".[") || user != "" || port != "" ||
			slices.Contains(networkSchemes, scheme) || databaseScheme().MatchString(scheme)
		// A package's source is fetched once, and takes no load.
		if elsewhere && !strings.HasPrefix(scheme, "git") && !slices.Contains([]string{"file", "unix", "sqlite"}, scheme) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func wordsBesidePackages(line string) []string {
	words := shellBoundary().Split(line, -1)
	for _, at := range PackageWords(words) {
		// The program may be a connector, and a placeholder keeps a flag from taking the next word.
		if !slices.Contains(connectors, words[at]) {
			words[at] = "_"
		}
	}
	return wordBoundary().Split(strings.Join(words, " "), -1)
}

// bareHosts finds the hosts that stand in no URL.
func (s Spec) bareHosts(words []string) (hosts []string) {
	previous, connecting := "", false
	for _, word := range words {
		operand := connecting && !strings.HasPrefix(word, "-") && !sshValueFlag().MatchString(previous)
		if match := bareAddress().FindStringSubmatch(word); isAddress(word) {
			hosts, connecting = append(hosts, word), false
		} else if match != nil && !strings.Contains(word, "://") && !s.isFile(word) {
			host, port, path := strings.Trim(match[2], "[]"), match[3], match[4]
			told := path == "" && (operand || hostOption().MatchString(previous)) || match[1] != ""
			if told || looksLikeHost(host, port, addressOption().MatchString(previous)) {
				hosts, connecting = append(hosts, host), false
			}
		}
		program := strings.TrimSuffix(filepath.Base(word), ".exe")
		previous, connecting = word, connecting || slices.Contains(connectors, program)
	}
	return hosts
}

// looksLikeHost asks less of a name that follows an option such as --server.
func looksLikeHost(name, port string, afterOption bool) bool {
	switch {
	case isAddress(name):
		return true
	case fileName().MatchString(name) && port == "", strings.Trim(name, "0123456789.") == "":
		return false
	case dottedName().MatchString(name):
		return port != "" || afterOption || domainName().MatchString(name)
	}
	// Two digits are more often a version, as in node:22.
	return len(port) > 2 || port != "" && afterOption
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (s Spec) isFile(path string) bool {
	_, err := os.Stat(filepath.Join(s.Dir, path))
	return err == nil
}

// isLoopback judges by spelling alone. A name that merely resolves to loopback does not count,
// as it could resolve to another host on the next lookup.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") ||
		err == nil && (address.Unmap().IsLoopback() || address.IsUnspecified())
}

// Loopback reports whether the target's URL, if it has one, is on this machine.
func (s Spec) Loopback() bool { return isLoopback(s.Host()) }

// OffLimits returns those of the remote hosts that AllowLoad does not name. With any, the target must get no load.
func (s Spec) OffLimits() []string {
	return slices.DeleteFunc(s.RemoteHosts(), func(host string) bool {
		return slices.ContainsFunc(s.AllowLoad, func(allowed string) bool {
			return strings.EqualFold(strings.Trim(allowed, "[]"), host)
		})
	})
}
