package target

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	urlHost = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*):(?://|\\/\\/)(?:[^/\s"']*@)?(\[[0-9a-f:.]+\]|[\w.-]+)(:[\d{])?`)
	// hostAndPort also takes socat's TCP:HOST:PORT and ssh's USER@HOST.
	hostAndPort = regexp.MustCompile(`(?i)^(?:(tcp|tcp4|tcp6|udp|ssl|openssl)(?:-connect)?:)?(?:[\w.-]+@)?` +
		`(\[[0-9a-f:.]+\]|[a-z0-9][a-z0-9.-]*)(?::(\d+)(/.*)?)?$`)
	domainName   = regexp.MustCompile(`(?i)\.(com|net|org|io|dev|ai|cloud|internal|local|lan|example|invalid)$`)
	dottedName   = regexp.MustCompile(`(?i)\.[a-z]{2,}$`)
	hostOption   = regexp.MustCompile(`(?i)(^|[-_])host(name)?$`)
	wordBoundary = regexp.MustCompile(`[\s,;"'=]+`)

	networkSchemes = strings.Fields("http https ws wss sse sses grpc grpcs tcp ssh")
	// connectors take a host as their first operand, whatever it looks like.
	connectors = strings.Fields("ssh autossh plink nc ncat netcat telnet")
	// sshValueFlag is followed by a value, and not by the host.
	sshValueFlag = regexp.MustCompile(`^-[BbcDEeFIiJLlmOoPpQRSWw]$`)
)

// RemoteHosts returns the hosts other than this machine that load on the target may reach: that of its URL, and those
// that its command or its own environment entries name. Such a command may be only a bridge to them.
func (s Spec) RemoteHosts() []string {
	hosts := []string{s.Host()}
	texts := slices.Concat(s.Command, s.Env)
	for _, text := range texts {
		for _, match := range urlHost.FindAllStringSubmatch(text, -1) {
			scheme, host := strings.ToLower(match[1]), match[2]
			elsewhere := strings.ContainsAny(host, ".[") || match[3] != "" || slices.Contains(networkSchemes, scheme)
			// A package's source is fetched once, and takes no load.
			if elsewhere && !strings.HasPrefix(scheme, "git") && !slices.Contains([]string{"file", "unix", "sqlite"}, scheme) {
				hosts = append(hosts, host)
			}
		}
	}
	hosts = append(hosts, s.bareHosts(wordBoundary.Split(strings.Join(texts, " "), -1))...)
	for i, host := range hosts {
		hosts[i] = strings.ToLower(strings.Trim(host, "[]"))
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(hosts, isLoopback))))
}

// bareHosts finds the hosts that stand in no URL.
func (s Spec) bareHosts(words []string) (hosts []string) {
	previous, connecting := "", false
	for _, word := range words {
		operand := connecting && !strings.HasPrefix(word, "-") && !sshValueFlag.MatchString(previous)
		_, notAddress := netip.ParseAddr(word)
		if match := hostAndPort.FindStringSubmatch(word); notAddress == nil && strings.Contains(word, ":") {
			hosts, connecting = append(hosts, word), false
		} else if match != nil && !s.isFile(word) {
			host, port, path := strings.Trim(match[2], "[]"), match[3], match[4]
			_, notAddress := netip.ParseAddr(host)
			named := port != "" && path == "" && dottedName.MatchString(host) || domainName.MatchString(host)
			if operand || match[1] != "" || notAddress == nil || named || hostOption.MatchString(previous) {
				hosts, connecting = append(hosts, host), false
			}
		}
		program := strings.TrimSuffix(filepath.Base(word), ".exe")
		previous, connecting = word, connecting || slices.Contains(connectors, program)
	}
	return hosts
}

func (s Spec) isFile(path string) bool {
	_, err := os.Stat(filepath.Join(s.Dir, path))
	return err == nil
}

// isLoopback judges by spelling alone. A name that merely resolves to loopback does not count,
// as it could resolve to another host on the next lookup.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") || err == nil && (address.Unmap().IsLoopback() || address.IsUnspecified())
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
