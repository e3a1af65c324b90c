package sdks

// The specs are in another package, since they need package causes, which imports this one.
var (
	Stocks, Fixes     = stocks, fixes
	AnswerOf, FaultOf = answerOf, faultOf
	Among             = among
	ReaderProbes      = readerProbes
	DispatchProbes    = dispatchProbes
	UnsteadyCases     = unsteady
)
