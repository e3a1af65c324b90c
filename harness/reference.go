package harness

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// referenceCopies keep pace with the target's, as the reference answers at once where others make a case wait.
const referenceCopies = 2

// ReferenceLog keeps what the reference did, so that it takes each case once however many targets it stands beside.
// The runs that share one must agree in Hosts, Seed, Patience and ByteBudget. The zero ReferenceLog is empty.
type ReferenceLog struct {
	mu      sync.Mutex
	results map[referenceKey]reports.Result
}

type referenceKey struct {
	caseID    string
	revision  message.Revision
	transport wire.Transport
	secure    bool
}

func (s *subject) keyOf(step Step) referenceKey {
	return referenceKey{step.Case.ID, step.Revision, s.transport(), s.options.Target.Secure()}
}

// recall is runReference for the steps that the log lacks. A nil log keeps nothing.
func (log *ReferenceLog) recall(
	ctx context.Context, beside *subject, steps []Step,
) (map[referenceKey]reports.Result, error) {
	// The tokens in a wire log are masked only by the run that made them.
	if log == nil || beside.options.Role != ServerRole || beside.usesTokens() {
		return runReference(ctx, beside, steps)
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	missing := slices.DeleteFunc(slices.Clone(steps), func(step Step) bool {
		_, known := log.results[beside.keyOf(step)]
		return known
	})
	if len(missing) > 0 {
		found, err := runReference(ctx, beside, missing)
		if err != nil {
			return nil, err
		}
		maps.Copy(found, log.results)
		log.results = found
	}
	return log.results, nil
}

func (s *subject) usesTokens() bool {
	return s.options.Role == ServerRole && (s.server.Protected || s.credentials.HasToken())
}

// referenceOptions test the reference as the target is tested, but with its own limits.
func (s *subject) referenceOptions() Options {
	given := s.options
	options := Options{Target: given.Reference(s.transport()), Role: given.Role, Client: given.Client,
		Revisions: s.revisions(), Gateway: gateway.Options{Relay: given.Gateway.Relay},
		Limits: limits.Reference(), Hosts: given.Hosts, Seed: given.Seed, Patience: given.Patience,
		ByteBudget: given.ByteBudget,
		Parallel:   referenceCopies}
	if options.Target.BasicEnv = given.Target.BasicEnv; given.Target.Secure() {
		options.Target = options.Target.OverTLS()
	}
	if s.transport() == wire.GRPC {
		// Another vendor's tunnel may carry the legacy era, which that of the reference does not.
		options.Revisions = []message.Revision{message.V20260728}
	}
	switch given.Client.Contract {
	// One driver takes all cases, where these would cost a start of the reference for each input.
	case contract.Listen, contract.OneShot, contract.Official:
		options.Client.Contract, options.Client.Host = contract.JSONLines, contract.HostOptions{}
	case contract.Agent:
		// A host cannot be given small limits, and the reference's own would be waited out.
		options.Client.Recipe, options.Limits = given.Client.ReferenceRecipe, limits.Values{}
	}
	if s.usesTokens() || given.Access.ActAsIssuer != "" {
		options.Access = auth.Access{ActAsIssuer: "http://127.0.0.1:0"}
	}
	return options
}

func runReference(ctx context.Context, beside *subject, steps []Step) (map[referenceKey]reports.Result, error) {
	reference, err := discover(ctx, beside.referenceOptions(), beside.secrets, nil)
	if err != nil {
		return nil, err
	}
	defer reference.close()
	results := map[referenceKey]reports.Result{}
	for _, step := range steps {
		results[beside.keyOf(step)] = reports.Result{}
	}
	steps = slices.DeleteFunc(reference.screen(steps),
		func(step Step) bool { return !slices.Contains(reference.revisions(), step.Revision) })
	// Beside a target that has one copy, and with no time limit to wait out, a second would only take memory.
	reference.oneCopy = !beside.options.Target.Replicable() &&
		!slices.ContainsFunc(steps, func(step Step) bool { return step.Case.Needs.Load&SlowInput != 0 })
	for order, found := range reference.run(ctx, steps, nil) {
		results[beside.keyOf(steps[order-1])] = reference.result(steps[order-1], found)
	}
	return results, nil
}
