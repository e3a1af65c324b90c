package toolschema

// Work is counted, not timed, so a verdict does not depend on the machine. A step is about a nanosecond of work.
// The steps of a call grow with its input, so many small schemas cannot each cost the most.
const (
	baseSteps    = 50_000_000
	stepsPerByte = 8000
	maxSteps     = 2_000_000_000
	maxHeldBytes = 128 << 20
)

// budget is what one exported call may use. The library cannot be cancelled, so going past it panics; see guarded.
type budget struct {
	steps, allowed int64
	// held estimates the memory that the library keeps, most of it in errors.
	held int64
}

func newBudget() *budget { return &budget{allowed: baseSteps} }

func (b *budget) allow(inputBytes int) {
	b.allowed = min(b.allowed+int64(inputBytes)*stepsPerByte, maxSteps)
}

// charge takes the product of its factors, which might not fit an int.
func (b *budget) charge(count, each int) {
	if b.steps += int64(count) * int64(each); b.steps > b.allowed {
		panic(ErrUndecided)
	}
}

func (b *budget) hold(count, each int) {
	if b.held += int64(count) * int64(each); b.held > maxHeldBytes {
		panic(ErrUndecided)
	}
}

// guarded gives no verdict if the work runs out of budget, or if the library panics by itself.
func guarded(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = ErrUndecided
		}
	}()
	return work()
}

// errorBytes is the size of one error of the library, which has its own copy of the path to the value.
func errorBytes(depth int) int { return 160 + 16*depth }
