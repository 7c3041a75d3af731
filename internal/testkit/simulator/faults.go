package simulator

import (
	"context"
	"errors"
	"time"
)

// Fate is what becomes of a call.
type Fate string

// The fates. A read meets only the first four.
const (
	Answered Fate = "answered"
	Slow     Fate = "slow"
	// Throttled calls are refused, and have no effect.
	Throttled Fate = "throttled"
	LostReply Fate = "lost its reply"
	// Late calls fail, and take effect afterwards.
	Late Fate = "landed late"
	// Repeated calls are sent again by the SDK, after a reply was lost.
	Repeated     Fate = "repeated"
	KilledBefore Fate = "killed before"
	// KilledAfter means that the instance dies with the call on its way.
	KilledAfter Fate = "killed after"
)

// Bounds on the faults, which a model needs to know.
const (
	// MaxLateness is how long after its caller has given up a call can still take effect.
	MaxLateness = 3 * time.Second
	// MaxLag is how far behind an eventual read or an index can be.
	MaxLag = time.Second
)

var (
	errThrottled = errors.New("simulated throttling")
	errNoReply   = errors.New("simulated loss of a reply")
	errKilled    = errors.New("simulated death of the instance")
)

// call is something that an instance asks of a table, the stream or the receiver.
type call[Result any] struct {
	// label tells the call from others that the instance makes at the same time.
	label   string
	isWrite bool
	// isRepeatable means that the adapter may send the call twice, and that nothing tells the second from a new one.
	isRepeatable bool
	effect       func() (Result, error)
}

type reply[Result any] struct {
	result Result
	err    error
}

func (w *World) drawFate(isWrite bool) Fate {
	switch {
	case w.Random.Float64() >= w.FaultRate:
		return Answered
	case !isWrite:
		return Pick(w, Slow, Throttled, LostReply)
	case w.OneIn(8):
		return Pick(w, KilledBefore, KilledAfter)
	}
	return Pick(w, Slow, Throttled, LostReply, Late, Repeated)
}

// send waits for the reply, or for the end of the context. The call can still take effect after that.
func (c call[Result]) send(ctx context.Context, from *Instance) (none Result, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	replies := make(chan reply[Result], 1)
	c.label = from.name + " " + c.label
	from.world.scheduler.submit(c.label, func() { c.plan(from, replies) })
	select {
	case answer := <-replies:
		return answer.result, answer.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (c call[Result]) plan(from *Instance, replies chan<- reply[Result]) {
	w := from.world
	after := w.scheduler.after
	var answer reply[Result]
	apply := func() { answer.result, answer.err = c.effect() }
	respond := func() { replies <- answer }
	fail := func(err error) func() { return func() { replies <- reply[Result]{err: err} } }

	oneWay := time.Millisecond + w.Under(4*time.Millisecond)
	if from.IsDead {
		after(oneWay, fail(errKilled))
		return
	}
	fate := w.drawFate(c.isWrite)
	if fate == Repeated && !c.isRepeatable {
		fate = Slow
	}
	w.Report.Calls[fate]++
	w.record(c.label, string(fate))

	switch fate {
	case Answered:
		after(oneWay, apply)
		after(2*oneWay, respond)
	case Slow:
		there := w.Under(time.Second)
		after(there, apply)
		after(there+w.Under(time.Second), respond)
	case Throttled:
		after(2*oneWay, fail(errThrottled))
	case LostReply:
		after(oneWay, apply)
		after(oneWay+w.Under(time.Second), fail(errNoReply))
	case Late:
		after(oneWay, fail(errNoReply))
		after(oneWay+w.Under(MaxLateness), apply)
	case Repeated:
		again := oneWay + w.Under(time.Second)
		after(oneWay, apply)
		after(again, apply)
		after(again+oneWay, respond)
	case KilledBefore:
		from.IsDead = true
		after(oneWay, fail(errKilled))
	case KilledAfter:
		from.IsDead = true
		after(oneWay, fail(errKilled))
		after(w.Under(MaxLateness), apply)
	}
}
