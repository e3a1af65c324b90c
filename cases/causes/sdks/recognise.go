package sdks

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// minReaderProbes is more than a narrow run or a shard has.
	minReaderProbes = 22
	// minDispatchProbes is what a server with no tools, prompts or resources has.
	minDispatchProbes = 2
)

// leeway is how many reader probes may differ. A nearby release may change one, and on HTTP the author's middleware
// answers a few before the SDK can.
var leeway = map[string]int{"stdio": 1, "http": 3}

// profile is every stock server of one SDK on one transport.
type profile struct {
	sdk     string
	wirings []Behaviour
}

func profilesOn(transport string) (all []*profile) {
	bySDK := map[string]*profile{}
	for _, stock := range stocks() {
		if stock.Transport != transport {
			continue
		}
		if bySDK[stock.SDK] == nil {
			bySDK[stock.SDK] = &profile{sdk: stock.SDK}
			all = append(all, bySDK[stock.SDK])
		}
		bySDK[stock.SDK].wirings = append(bySDK[stock.SDK].wirings, stock.Behaviour)
	}
	return all
}

// Recognise returns the SDK that the target behaves like on a transport, or "" where that is not sure.
func Recognise(target *reports.Target, transport string) string {
	if p := recognise(target, transport); p != nil {
		return p.sdk
	}
	return ""
}

func recognise(target *reports.Target, transport string) *profile {
	if target.Role != "server" {
		return nil
	}
	seen := Observe(target.Results, transport)
	if len(seen.Answers) == 0 {
		return nil
	}
	fitting := slices.DeleteFunc(profilesOn(transport), func(p *profile) bool { return !p.fits(seen) })
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

func (p *profile) fits(seen Behaviour) bool {
	for era := range seen.Answers {
		if !slices.ContainsFunc(p.wirings, func(stock Behaviour) bool { return stock.Answers[era] != nil }) {
			return false
		}
	}
	same, different := p.compare(seen, readerProbes)
	if same+different < minReaderProbes || different > leeway[seen.Transport] {
		return false
	}
	// A handler that ends the process tells nothing of the SDK.
	same, different = p.compare(seen, slices.DeleteFunc(slices.Clone(dispatchProbes), seen.stopsOn))
	return same >= minDispatchProbes && different == 0
}

func (b Behaviour) stopsOn(caseID string) bool {
	return slices.Contains(b.Faults[caseID], stopsServing)
}

// compare counts the probes that both have answered. One is the same if, in each era, some wiring gives that answer.
func (p *profile) compare(seen Behaviour, probes []string) (same, different int) {
	for _, probe := range probes {
		compared, agreed := false, true
		for era := range seen.Answers {
			if answer, known := seen.Answers[era][probe], p.answers(era, probe); answer != "" && known != nil {
				compared, agreed = true, agreed && slices.Contains(known, answer)
			}
		}
		if compared && agreed {
			same++
		} else if compared {
			different++
		}
	}
	return same, different
}

func (p *profile) answers(era, probe string) (all []string) {
	for _, stock := range p.wirings {
		if answer := stock.Answers[era][probe]; answer != "" {
			all = append(all, answer)
		}
	}
	return all
}

func (p *profile) faults(caseID string) (all []string) {
	for _, stock := range p.wirings {
		all = append(all, stock.Faults[caseID]...)
	}
	return all
}
