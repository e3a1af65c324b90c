package asclient

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// discoverWait is how long server/discover stands alone before initialize follows it, for servers that ignore it.
const discoverWait = 2 * time.Second

// startForDiscovery gives each attempt on stdio a new process, since its first request binds one to an era.
func (s *Server) startForDiscovery() error {
	if s.transport == wire.Stdio || s.instance.Exited() {
		s.instance.Stop()
	}
	if s.instance.Running() == nil {
		started := time.Now()
		if err := s.instance.Start(); err != nil {
			return err
		}
		s.instance.Launcher().NoteStartup(time.Since(started))
	}
	return s.checkTLS()
}

// describe greets the server, and returns a session that it serves.
func (s *Server) describe(exact bool) (*Session, *Profile, error) {
	session, asked, started := s.connect(s.transport), s.revision, time.Now()
	hello, initialize, alive := s.greet(session)
	s.noteFirstAnswer(hello)
	// A second start would double the time of a look at a server of the legacy era.
	if s.discovery.config.Once && s.transport == wire.Stdio && !exact && asked.Modern() && alive &&
		hello.Outcome != message.Served {
		if initialize == nil {
			initialize = session.Start(session.Initialize(message.V20251125))
		}
		hello, asked = initialize.Await(), message.V20251125
	}
	if hello.Outcome != message.Served {
		return nil, nil, s.explain(session, hello, alive)
	}
	if s.transport == wire.Stdio {
		s.instance.Launcher().NoteStartup(time.Since(started))
	}
	versions, agreed := hello.Result.Get("supportedVersions"), hello.Result.Get("protocolVersion")
	switch got := message.Revision(agreed.Text()); {
	case asked.Modern() && !slices.Contains(versions.Texts(), string(asked)):
		return nil, nil, fmt.Errorf("in the answer to server/discover, %s", versions)
	case asked.Modern() && session.lastID > 1:
		// The initialize that followed a slow discover may have bound the connection to the legacy era.
		session = s.Connect()
	case asked.Modern():
	case !got.Known() || got.Modern() || exact && got != asked:
		return nil, nil, fmt.Errorf("initialize asked for %s, and %s", asked, agreed)
	default:
		session.Adopt(hello)
		session.Do(session.Notification("notifications/initialized", nil))
	}
	_, confirms := confirmedLimits(hello.Result.Get("capabilities"))
	profile := &Profile{Hello: hello.Result, Sessions: session.ID != "",
		AppliesLimits: confirms && s.instance.Target().Launched()}
	if s.discovery.config.ListsOnly {
		return session, profile, nil
	}
	if refusal, ok := profile.chooseControl(session); !ok {
		err := fmt.Errorf("after the handshake the server served no request; %s got %s", refusal.Sent, refusal)
		return nil, nil, s.instance.Explain(err)
	}
	return session, profile, nil
}

// greet sends the first request of the era, and initialize behind a slow server/discover. It reports the server as
// alive if it answered anything.
func (s *Server) greet(session *Session) (hello message.Reply, initialize *Exchange, alive bool) {
	wait := s.t.StartupTimeout()
	if !s.revision.Modern() {
		return session.Start(session.Initialize(s.revision)).AwaitFor(wait), nil, true
	}
	discover, alone := session.Start(session.Request("server/discover", nil)), min(discoverWait, wait/2)
	if hello = discover.AwaitFor(alone); session.holds(discover.concluded) {
		return hello, nil, true
	}
	initialize = session.Start(session.Initialize(message.V20251125))
	if !session.waitFor(wait-alone, func() bool { return discover.concluded() || initialize.concluded() }) {
		return hello, initialize, false
	}
	return discover.AwaitFor(discoverWait), initialize, true
}

// typedProbes gives each capability with a method that belongs to it.
var typedProbes = [][2]string{
	{"tools", "tools/list"}, {"prompts", "prompts/list"}, {"resources", "resources/list"},
	{"completions", "completion/complete"},
}

// describeTyped stands in for discovery, which the typed service lacks: a capability counts as declared if its RPC
// is implemented. Nothing else is known of the server, not even whether it takes small limits.
func (s *Server) describeTyped() (*Session, *Profile, error) {
	if !s.revision.Modern() {
		return nil, nil, errors.New("the typed gRPC service has no handshake, so it lacks this revision")
	}
	session, profile, capabilities := s.connect(s.transport), &Profile{}, message.Object{}
	var first message.Reply
	for i, probe := range typedProbes {
		reply := session.Call(probe[1], nil)
		if i == 0 {
			first = reply
		}
		if reply.Outcome == message.Served || reply.Outcome == message.Errored && reply.Code() != message.MethodNotFound {
			capabilities[probe[0]] = message.Object{}
		} else if reply.Outcome != message.Errored {
			break
		}
	}
	if _, ok := profile.chooseControl(session); len(capabilities) == 0 || !ok {
		return nil, nil, s.explain(session, first, true)
	}
	profile.Hello = message.JSON{Raw: []byte(message.Encode(message.Object{"capabilities": capabilities}))}
	return session, profile, nil
}
