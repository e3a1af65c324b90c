package verdict

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

func judged(body func(*Recorder)) Judgement {
	r := NewRecorder(NewLog(), func() bool { return false })
	r.Guard(func() { body(r) })
	return Judge(r.Facts())
}

func TestAMistakeInACaseIsNeverTheTargetsFailure(t *testing.T) {
	for name, body := range map[string]func(*Recorder){
		"a matcher for another type": func(r *Recorder) { r.Expect("text").To(gomega.BeNumerically(">", 1)) },
		"the same, negated":          func(r *Recorder) { r.Prefer(7).NotTo(gomega.BeEmpty()) },
		"a panic":                    func(*Recorder) { panic("oops") },
		"a panic in one item":        func(r *Recorder) { r.Each(2, func(int) { panic("oops") }) },
		"no assertion":               func(r *Recorder) { r.Observe("all is well") },
	} {
		if got := judged(body); got.Verdict != reports.Error {
			t.Errorf("%s gives %s", name, got.Verdict)
		}
	}
}

func TestAFindingShowsTheReplyAndItsRequest(t *testing.T) {
	got := judged(func(r *Recorder) {
		r.Expect(message.RawReply(message.Rejected, "a long line", "refused")).To(gomega.BeZero(), "at %d", 7)
		t.Error("the case went on after its miss")
	})
	gomega.NewWithT(t).Expect(got).
		To(gomega.Equal(Judgement{Verdict: reports.Fail, Sent: "a long line", Observed: "refused; at 7"}))
}

func TestOneItemsFindingHidesNoOthers(t *testing.T) {
	got := judged(func(r *Recorder) {
		r.Each(4, func(index int) { r.Expect(index%2).To(gomega.BeZero(), "item %d", index) })
		t.Error("the case went on after its findings")
	})
	gomega.NewWithT(t).Expect(got.Faults).To(gomega.Equal([]string{"item 1", "item 3"}))
}

func TestNothingIsHeldAgainstATargetOnceTheCaseIsCutShort(t *testing.T) {
	r := NewRecorder(NewLog(), func() bool { return true })
	gomega.NewWithT(t).Expect(r.Guard(func() { r.Require(1).To(gomega.BeZero()) })).To(gomega.BeFalse())
	gomega.NewWithT(t).Expect(r.Facts().Findings).To(gomega.BeEmpty())
}

func TestTheLogKeepsItsStartAndItsEnd(t *testing.T) {
	log := NewLog()
	for range 1000 {
		log.Add(Sent, "filler")
	}
	log.Add(Received, "last")
	lines := log.Lines(0)
	gomega.NewWithT(t).Expect(lines).To(gomega.HaveLen(logHead + 1 + logTail))
	gomega.NewWithT(t).Expect([]string{lines[logHead].Text, lines[len(lines)-1].Text}).
		To(gomega.Equal([]string{"941 lines left out", "last"}))
}
