package rehearsal

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"hoplink/infra/assembly"
	"hoplink/internal/base/settings"
	"hoplink/internal/testkit/emulator"
)

// maxInstances is how many invocations of one function can overlap.
const maxInstances = 3

var errStopped = errors.New("the function is stopped")

// function starts instances as invocations need them, and gives each instance one at a time.
type function struct {
	resource    *assembly.Resource
	role        string
	variables   map[string]string
	environment []string
	log         io.Writer
	invocations atomic.Int64
	stopped     atomic.Bool
	// slots holds the idle instances, and nil for each that has not been started.
	slots chan *instance
}

func (r *Rehearsal) loadFunctions() error {
	for resource := range r.Assembly.OfType("AWS::Lambda::Function") {
		if resource.Metadata.AssetProperty != "Code" || !strings.HasSuffix(resource.Metadata.Path, "/Resource") {
			continue // One of CDK's own helpers, which run only during a deploy.
		}
		f, err := r.newFunction(resource)
		if err != nil {
			return err
		}
		r.functions[resource] = f
	}
	return nil
}

func (r *Rehearsal) newFunction(resource *assembly.Resource) (*function, error) {
	defined := assembly.Properties[struct {
		Role                string
		Architectures       []string
		Timeout, MemorySize int
		Environment         struct{ Variables map[string]string }
	}](resource)
	if defined.Architectures[0] != Architecture() {
		return nil, fmt.Errorf("%s is built for %s: synthesize with architecture=%s", resource.ID, defined.Architectures[0], Architecture())
	}

	f := &function{
		resource:  resource,
		role:      r.Assembly.Named(defined.Role).Name(),
		variables: defined.Environment.Variables,
		log:       r.options.Log,
		slots:     make(chan *instance, maxInstances),
	}
	f.environment = append(emulator.Environment(r.guardURL, resource.Stack.Region, f.role),
		"AWS_LAMBDA_FUNCTION_NAME="+resource.Name(),
		fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", defined.Timeout),
		fmt.Sprint("AWS_LAMBDA_FUNCTION_MEMORY_SIZE=", defined.MemorySize),
	)
	for name, value := range f.variables {
		f.variables[name] = r.localize(value)
		f.environment = append(f.environment, name+"="+f.variables[name])
	}
	if networks := r.options.WebhookNetworks; networks != "" {
		f.environment = append(f.environment, settings.Variable("webhook-networks")+"="+networks)
	}
	for range maxInstances {
		f.slots <- nil
	}
	return f, nil
}

// target returns the function that a name or an ARN invokes, or nil.
func (r *Rehearsal) target(name string) *function {
	resource := r.Assembly.Named(name)
	if resource != nil && resource.Type == "AWS::Lambda::Alias" {
		return r.target(assembly.Properties[struct{ FunctionName string }](resource).FunctionName)
	}
	return r.functions[resource]
}

// permits reports whether a function's resource policy lets a service invoke it from the source.
func (r *Rehearsal) permits(target, principal, source string) bool {
	for resource := range r.Assembly.OfType("AWS::Lambda::Permission") {
		p := assembly.Properties[struct{ FunctionName, Principal, SourceArn string }](resource)
		isForTarget := r.Assembly.Named(p.FunctionName) == r.Assembly.Named(target)
		if isForTarget && p.Principal == principal && wildcard(p.SourceArn, source) {
			return true
		}
	}
	return false
}

// Invoke sends an event to one of the home stack's functions.
func (r *Rehearsal) Invoke(name string, event []byte) ([]byte, error) {
	return r.functions[r.Assembly.Home.Function(name)].invoke(event)
}

// Invocations returns how often one of the home stack's functions has been invoked.
func (r *Rehearsal) Invocations(name string) int64 {
	return r.functions[r.Assembly.Home.Function(name)].invocations.Load()
}

// Environment returns a home function's variables from the template, and those that AWS would add.
func (r *Rehearsal) Environment(name string) (variables map[string]string, aws []string) {
	f := r.functions[r.Assembly.Home.Function(name)]
	return f.variables, emulator.Environment(r.guardURL, f.resource.Stack.Region, f.role)
}

func (f *function) invoke(event []byte) (reply []byte, err error) {
	running := <-f.slots
	defer func() { f.slots <- running }()
	if f.stopped.Load() {
		return nil, errStopped
	}
	if running == nil {
		if running, err = f.start(); err != nil {
			return nil, err
		}
	}

	f.invocations.Add(1)
	reply, err = running.invoke(event)
	if err != nil {
		running.stop()
		running = nil // The next invocation starts a new instance.
		return reply, fmt.Errorf("%s: %w", f.resource.Metadata.Path, err)
	}
	return reply, nil
}

// stop waits for the invocations under way.
func (f *function) stop() {
	var group sync.WaitGroup
	for range maxInstances {
		if running := <-f.slots; running != nil {
			group.Go(running.stop)
		}
	}
	group.Wait()
	for range maxInstances {
		f.slots <- nil
	}
}
