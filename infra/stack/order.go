package stack

import (
	"hoplink/internal/app/deployment"
	"hoplink/internal/base/lists"

	cdk "github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
)

// A deploy runs old and new functions side by side, and an old one cannot read what a new one writes. Whatever reads
// a format is therefore updated before whatever can cause it to be written.

// orderHomeUpdate updates the aggregator and the readers of statistics before the producers of clicks. The aggregator
// writes a day in a new format only for a click in a new format, so no reader meets one before its own update.
func orderHomeUpdate(s site, all functions, edge constructs.IConstruct) {
	readers := []string{"manage", "create", "sweep", "deliver"}
	for _, producer := range []string{"redirect", "gate"} {
		updateAfter(all[producer], all["aggregate"])
		for _, reader := range readers {
			updateAfter(all[producer], all[reader])
		}
	}
	updateAfter(edge, all["aggregate"]) // The distribution's origin header asks for new marks.

	// Without a domain the readers need the distribution's name, so the aggregator could not wait for them too.
	if s.Main.Name != "" {
		for _, reader := range readers {
			updateAfter(all["aggregate"], all[reader])
		}
	}
}

// orderFurtherDomain keeps a domain's visitors from functions that do not know it yet, and would answer with the main domain's links.
func orderFurtherDomain(all functions, edge constructs.IConstruct) {
	for _, name := range []string{"redirect", "gate", "create", "manage"} {
		updateAfter(edge, all[name].entry)
	}
}

// updateAfter orders only the constructs' own resources, and not the permissions and mappings under them.
func updateAfter(later, earlier constructs.IConstruct) {
	later.Node().DefaultChild().Node().AddDependency(earlier.Node().DefaultChild())
}

// checkDomainsFirst has the sweep function look at the stored links before any function learns of a new main domain.
// It fails the deploy if that domain has links as a further one.
func checkDomainsFirst(s site, all functions) {
	check := cdk.NewCustomResource(s.stack, new("DomainCheck"), &cdk.CustomResourceProps{
		ServiceToken:  all["sweep"].FunctionArn(),
		ResourceType:  new("Custom::DomainCheck"),
		RemovalPolicy: cdk.RemovalPolicy_RETAIN, // An earlier release's function would leave a deletion unanswered.
		Properties: &map[string]any{
			"Main":    s.Main.Name,
			"Further": lists.Convert(s.Further, func(domain deployment.Domain) string { return domain.Name }),
			"Table":   s.LinksTable,
		},
	})
	for _, name := range []string{"create", "manage", "deliver"} { // The others wait for these.
		updateAfter(all[name], check)
	}
}
